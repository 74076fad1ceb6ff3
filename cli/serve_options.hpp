#pragma once

#include "cli/shared_options.hpp"
#include "master/listener_config.hpp"

namespace sagitta::cli {

inline constexpr int kMostRanks = 4096;  ///< of each kind

/// The options of `serve`, which `launch` takes too and passes on.
struct ServeOptions {
  std::string config;
  std::string listen = kDefaultEndpoint;
  DeviceOptions devices;
  std::string key, clients, operators;
  std::string users;
  bool insecure = false;
  bool no_shared_memory = false;
  std::string http;
  std::string log_format = "text";
  bool verbose = false;

  void add_to(const Command& command);
  /// Takes what the command line has left out from --config, and starts the log. Throws SettingsError.
  void settle(const Command& command);
  /// Reads the keys and looks up the users. Throws SettingsError.
  [[nodiscard]] master::ListenerConfig listener_config() const;
};

}  // namespace sagitta::cli
