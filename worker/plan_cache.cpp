#include "worker/plan_cache.hpp"

#include <algorithm>

#include "common/event/limits.hpp"
#include "common/system/detached.hpp"
#include "common/wire/settings_message.hpp"
#include "io/load_settings.hpp"

namespace sagitta::worker {
namespace {

PlanCache::PlanOrError make_plan(const std::string& serialised) try {
  auto [detector, search] = resolve(parse_settings(serialised));
  return std::make_shared<const tracking::Plan>(std::move(detector), search);
} catch (const SettingsError& error) {
  return EventError(error.what());
} catch (const std::bad_alloc&) {
  return EventError("there is not enough memory for the stream's settings");
}

}  // namespace

std::shared_ptr<const PlanCache::Request> PlanCache::request(const std::string& settings) {
  const auto known = std::ranges::find(requests_, settings, &Request::settings);
  latest_ = known != requests_.end() ? *known : requests_.emplace_back(std::make_shared<Request>(Request{settings}));
  return latest_;
}

void PlanCache::advance() {
  std::size_t running = 0;
  for (const auto& request : requests_) {
    if (request->running.valid() && has_finished(request->running)) request->outcome = request->running.get();
    running += request->running.valid() ? 1 : 0;
  }
  std::erase_if(requests_, [](const auto& request) { return request.use_count() == 1 && !request->running.valid(); });
  // The plans of closed streams cannot be stopped, and must not pile up.
  for (const auto& request : requests_) {
    if (request->outcome || request->running.valid() || running >= limits::kStreams) continue;
    request->running = start_detached([settings = request->settings] { return make_plan(settings); });
    ++running;
  }
}

bool PlanCache::is_busy() const {
  return std::ranges::any_of(requests_, [](const auto& request) { return !request->outcome; });
}

}  // namespace sagitta::worker
