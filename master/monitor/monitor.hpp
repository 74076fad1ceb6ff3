#pragma once

#include <functional>
#include <memory>
#include <string>

#include "common/model/event.hpp"
#include "master/statistics.hpp"

namespace sagitta::master {

struct HttpAddress {
  std::string host;
  int port;  ///< 0 for any that is free

  /// PORT, which is on loopback, or HOST:PORT. Throws SettingsError.
  static HttpAddress parse(const std::string& text);
  [[nodiscard]] bool is_local() const;
};

/// The part of the live page that draws, of which the master knows nothing.
struct LivePage {
  std::string html;
  std::function<std::string(const std::string& title, const Hits&, const Reconstruction&)> event_json;
};

/// Answers HTTP requests on threads of its own, from the latest overview alone, so no visitor can hold the master up.
class Monitor {
 public:
  /// Throws SettingsError.
  Monitor(const HttpAddress& address, LivePage page);
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  Monitor(Monitor&&) = delete;
  Monitor& operator=(Monitor&&) = delete;
  /// Waits for the requests that are under way.
  ~Monitor();

  [[nodiscard]] std::string url() const;
  /// The service counts as alive while this keeps being called.
  void publish(Overview overview);

 private:
  class Server;
  std::unique_ptr<Server> server_;
};

}  // namespace sagitta::master
