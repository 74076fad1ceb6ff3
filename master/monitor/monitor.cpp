#include "master/monitor/monitor.hpp"

#include <fmt/core.h>

#include "common/wire/result_message.hpp"
#include "master/monitor/metrics.hpp"
#include "master/monitor/overview_json.hpp"

namespace sagitta::master {
namespace {

constexpr std::chrono::seconds kStuck{5};  // twenty overviews
constexpr const char* kJson = "application/json; charset=utf-8";

}  // namespace

Monitor::Monitor(const HttpAddress& address, const LocalUsers& users, LivePage page)
    : users_{users.named, users.everyone || !address.is_local()},
      page_(std::move(page)),
      server_(address, std::bind_front(&Monitor::answer, this)) {}

std::string Monitor::url() const { return fmt::format("http://{}/", server_.address().text()); }

void Monitor::publish(Overview overview) {
  auto fresh = std::make_shared<const Overview>(std::move(overview));
  const std::scoped_lock lock(mutex_);
  latest_.swap(fresh);
  published_ = Clock::now();
}

HttpAnswer Monitor::answer(std::string_view path, std::optional<uid_t> visitor) {
  if (path == "/healthz") return is_alive() ? HttpAnswer{200, "alive\n"} : HttpAnswer{503, "the master is stuck\n"};
  if (path == "/readyz")
    return is_alive() && latest()->is_ready ? HttpAnswer{200, "ready\n"} : HttpAnswer{503, "not ready\n"};
  if (!users_.admits(visitor)) return {403, fmt::format("the monitor refuses: {}\n", LocalUsers::refusal_of(visitor))};
  if (path == "/") return {200, page_.html, "text/html; charset=utf-8"};
  if (path == "/metrics") return {200, metrics_text(*latest()), "text/plain; version=0.0.4; charset=utf-8"};
  if (path == "/overview.json") return {200, overview_json(*latest()), kJson};
  if (path == "/event.json") return {200, sample_json(), kJson};
  return {404, "there is no such page\n"};
}

std::shared_ptr<const Overview> Monitor::latest() const {
  const std::scoped_lock lock(mutex_);
  return latest_;
}

bool Monitor::is_alive() const {
  const std::scoped_lock lock(mutex_);
  return Clock::now() - published_ < kStuck;
}

/// A sample is decoded once, however many ask for it.
std::shared_ptr<const std::string> Monitor::sample_json() {
  const std::scoped_lock lock(sample_mutex_);
  const auto sample = latest()->sample;
  if (!sample || sample == drawn_.lock()) return sample_json_;
  const SharedHits given = unpacked({sample->hit_count(), sample->columns()}, {sample->hits(), sample});
  const EventResult result = result_of(sample->result(), {sample->lists(), sample}, given.size());
  const Hits hits = numbered_hits(result.columns().hits_of(given));
  sample_json_ = std::make_shared<const std::string>(page_.event_json(
      fmt::format("event {} of stream '{}'", sample->result().id(), sample->stream()), hits, result.columns().rows()));
  drawn_ = sample;
  return sample_json_;
}

}  // namespace sagitta::master
