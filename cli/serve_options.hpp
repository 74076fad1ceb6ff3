#pragma once

#include "cli/shared_options.hpp"
#include "master/gate.hpp"

namespace sagitta::cli {

/// The options of `serve`, which `launch` takes too and passes on.
struct ServeOptions {
  std::string listen = kDefaultEndpoint;
  DeviceOptions devices;
  std::string key, clients, operators;
  bool insecure = false;
  double event_budget = 60;
  bool verbose = false;

  void add_to(const Command& command);
  /// Reads the keys. Throws SettingsError.
  [[nodiscard]] master::GateConfig gate_config() const;
  void start_log() const;
};

}  // namespace sagitta::cli
