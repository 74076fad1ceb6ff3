#include "library/client.hpp"

#include <fmt/core.h>

#include "client/feeder.hpp"
#include "common/model/limits.hpp"
#include "common/wire/convert.hpp"
#include "common/wire/load_settings.hpp"
#include "library/result_review.hpp"

namespace sagitta {
namespace {

client::FeederConfig feeder_config(const Settings& settings, const ServiceOptions& service) {
  if (service.priority < 1 || service.priority > limits::kHighestPriority)
    throw SettingsError(fmt::format("priority is {}; it must be 1 to {}", service.priority, limits::kHighestPriority));
  if (!(service.timeout > 0))
    throw SettingsError(fmt::format("timeout is {}; it must be more than 0 seconds", service.timeout));
  client::FeederConfig config{.endpoints = service.endpoints,
                              .credentials = client::read_credentials(service.key, service.server_key),
                              .patience = std::chrono::duration<double>(service.timeout),
                              .notify = service.notify};

  *config.stream.mutable_settings() = load_settings(settings);
  config.stream.mutable_settings()->set_send_samples(settings.check);
  config.stream.set_name(service.name);
  config.stream.set_priority(service.priority);
  return config;
}

}  // namespace

struct Client::State {
  client::FeederConfig feeder;
  StreamSettings resolved;
};

Client::Client(const Settings& settings, const ServiceOptions& service) {
  client::FeederConfig feeder = feeder_config(settings, service);
  StreamSettings resolved = resolve(feeder.stream.settings(), settings.detector, settings.menu);
  state_ = std::make_shared<const State>(State{std::move(feeder), std::move(resolved)});
}

Stream Client::stream() const {
  const auto& [detector, search] = state_->resolved;
  return Stream(std::make_unique<client::Feeder>(state_->feeder),
                std::make_shared<ResultReview>(detector, search, search.sends_samples, ResultReview::Events::kOneRun));
}

const Menu& Client::menu() const { return state_->resolved.search.menu; }

}  // namespace sagitta
