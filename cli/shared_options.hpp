// The groups of options that several commands take.
#pragma once

#include "cli/options.hpp"
#include "client/credentials.hpp"
#include "common/event/event_budget.hpp"
#include "common/system/wakeup.hpp"
#include "io/load_settings.hpp"
#include "worker/device_kind.hpp"

namespace sagitta::cli {

using client::kDefaultEndpoint;

/// What to reconstruct; it belongs to the stream.
struct StreamOptions : Settings {
  void add_detector_to(const Command& command);
  void add_to(const Command& command);
  /// Reads the files that the options name. Throws SettingsError.
  [[nodiscard]] LoadedSettings load() const { return load_settings(*this); }
};

/// Where to run; it belongs to the process.
struct DeviceOptions {
  std::string device = "auto";
  int threads = 0;
  double event_budget = kDefaultEventBudget;

  void add_to(const Command& command);
  [[nodiscard]] worker::DeviceKind kind() const;
};

struct KeyOptions {
  std::string key;
  std::string server_key;

  void add_to(const Command& command);
  [[nodiscard]] std::optional<client::Credentials> load() const;
};

/// For the commands that ask a service one thing.
struct QueryOptions {
  std::string endpoint = kDefaultEndpoint;
  double timeout = 5;
  KeyOptions keys;

  void add_to(const Command& command);
};

inline Clock::duration seconds(double count) {
  return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(count));
}

}  // namespace sagitta::cli
