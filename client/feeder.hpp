#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/credentials.hpp"
#include "common/detector/stream_settings.hpp"
#include "common/event/reconstructor.hpp"

namespace sagitta::client {

struct FeederConfig {
  std::vector<std::string> endpoints;  ///< the default one if there is none
  LoadedSettings settings;
  std::string name;  ///< of the stream; empty for HOST:PID
  int priority = 0;  ///< 0 for the service's default
  std::optional<Credentials> credentials;
  /// How long to go on without any service.
  std::chrono::duration<double> timeout = std::chrono::seconds(30);
  /// Told when a service is lost, or is left out.
  std::function<void(const std::string&)> notify = [](const std::string&) {};
};

/// Streams events to one or more services. It keeps each event until its answer comes, and sends it again, to any
/// of them, when a service is lost. Results are deterministic, so doing an event twice is harmless.
///
/// It also connects to the other masters that a service names, and uses shared memory with those of its own host.
/// An endpoint that is wrong or refuses the stream is left out. That is a SettingsError only when it is so of all.
std::unique_ptr<Reconstructor> open_feeder(FeederConfig config);

}  // namespace sagitta::client
