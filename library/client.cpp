#include "library/client.hpp"

#include <fmt/core.h>

#include "client/feeder.hpp"
#include "common/detector/hit_binder.hpp"
#include "common/event/limits.hpp"
#include "io/csv/hits_file.hpp"
#include "io/load_settings.hpp"
#include "library/result_review.hpp"

namespace sagitta {
namespace {

client::FeederConfig feeder_config(const Settings& settings, const ServiceOptions& service) {
  if (service.priority < 1 || service.priority > limits::kHighestPriority)
    throw SettingsError(fmt::format("priority is {}; it must be 1 to {}", service.priority, limits::kHighestPriority));
  if (!(service.timeout > 0))
    throw SettingsError(fmt::format("timeout is {}; it must be more than 0 seconds", service.timeout));
  client::FeederConfig config{.endpoints = service.endpoints,
                              .name = service.name,
                              .priority = service.priority,
                              .credentials = client::read_credentials(service.key, service.server_key),
                              .timeout = std::chrono::duration<double>(service.timeout),
                              .notify = service.notify};
  config.settings = load_settings(settings);
  config.settings.search.sends_samples = settings.check;
  return config;
}

}  // namespace

struct Client::State {
  client::FeederConfig feeder;
  StreamSettings resolved;
  std::shared_ptr<const HitBinder> binder;
};

Client::Client(const Settings& settings, const ServiceOptions& service) {
  client::FeederConfig feeder = feeder_config(settings, service);
  StreamSettings resolved = resolve(feeder.settings, settings.detector, settings.menu);
  auto binder = std::make_shared<const HitBinder>(resolved.detector, load_mask(settings));
  state_ = std::make_shared<const State>(State{std::move(feeder), std::move(resolved), std::move(binder)});
}

Stream Client::stream() const {
  const auto& [detector, search] = state_->resolved;
  return Stream(
      state_->binder, client::open_feeder(state_->feeder),
      std::make_unique<ResultReview>(
          detector, search, search.sends_samples ? ResultReview::Mode::kStream : ResultReview::Mode::kUnchecked));
}

Hits Client::read(const std::filesystem::path& path) const { return read_hits(path, wanted()); }

WantedColumns Client::wanted() const { return state_->binder->wanted(); }

const Menu& Client::menu() const { return state_->resolved.search.menu; }

}  // namespace sagitta
