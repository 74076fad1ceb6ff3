// The groups of options that several commands take.
#pragma once

#include "cli/options.hpp"
#include "client/connection.hpp"
#include "common/wire/convert.hpp"
#include "worker/device_choice.hpp"

namespace sagitta::cli {

inline constexpr const char* kDefaultEndpoint = "tcp://127.0.0.1:5555";

/// What to reconstruct; it belongs to the stream.
struct StreamOptions {
  std::string detector;
  std::string field;
  double min_pt = 1;
  bool displaced = false;
  double displaced_radius = Search{}.displaced_radius;
  double displaced_d0 = Search{}.displaced_impact;
  std::string menu;
  std::string keep = "all";

  void add_detector_to(const Command& command);
  void add_to(const Command& command);
  /// Reads the files that the options name. Throws SettingsError.
  [[nodiscard]] proto::Settings load() const;
};

/// Where to run; it belongs to the process.
struct DeviceOptions {
  std::string device = "auto";
  int threads = 0;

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
  [[nodiscard]] proto::Reply ask(const proto::Request& request) const;
};

inline Clock::duration seconds(double count) {
  return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(count));
}

}  // namespace sagitta::cli
