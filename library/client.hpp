// Reconstruction through a running service, with the results and guarantees of `sagitta feed`:
//
//   const sagitta::Client client({.detector = "trackml"}, {.endpoints = {"tcp://127.0.0.1:5555"}});
//   sagitta::Stream stream = client.stream();
//
// The stream keeps each event until its result comes, and sends it again if a service is lost.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <filesystem>
#include "common/event/menu.hpp"
#include "common/event/settings.hpp"
#include "library/stream.hpp"

namespace sagitta {

/// How to reach a service.
struct ServiceOptions {
  std::vector<std::string> endpoints;  ///< none for the default one; over several the load is spread and fails over
  std::string name;                    ///< the stream's name in `sagitta status`; empty for HOST:PID
  int priority = 10;                   ///< the stream's share of a busy service, 1 to 100
  double timeout = 30;                 ///< seconds to go on without any service
  std::string key;                     ///< the file of this client's secret key, for a service with keys
  std::string server_key;              ///< the file of that service's public key
  /// Told, from within Stream::collect, when a service is lost.
  std::function<void(const std::string&)> notify = [](const std::string&) {};
};

/// Any number of threads may use it at once, each with a stream of its own.
class [[gnu::visibility("default")]] Client {
 public:
  /// Reads the files that the settings name; the service needs none of them. Throws SettingsError.
  explicit Client(const Settings& settings, const ServiceOptions& service = {});

  /// Connects without waiting. Throws SettingsError for what is not an endpoint.
  [[nodiscard]] Stream stream() const;

  /// Reads a file of hits, measurements or cells, with all that the detector has a use for. Throws EventError.
  [[nodiscard]] Hits read(const std::filesystem::path& path) const;
  [[nodiscard]] WantedColumns wanted() const;

  /// Line n is bit n of Reconstruction::fired.
  [[nodiscard]] const Menu& menu() const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace sagitta
