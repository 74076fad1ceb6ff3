#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "common/event/event.hpp"
#include "master/local_users.hpp"
#include "master/monitor/http_server.hpp"
#include "master/statistics.hpp"

namespace sagitta::master {

/// The part of the live page that draws, of which the master knows nothing.
struct LivePage {
  std::string html;
  std::function<std::string(const std::string& title, const Hits&, const Reconstruction&)> event_json;
};

/// Answers HTTP requests on threads of its own, from the latest overview alone, so no visitor can hold the master up.
class Monitor {
 public:
  /// On loopback it shows others than `users` only its health. Throws SettingsError.
  Monitor(const HttpAddress& address, const LocalUsers& users, LivePage page);

  [[nodiscard]] std::string url() const;
  /// The service counts as alive while this keeps being called.
  void publish(Overview overview);

 private:
  HttpAnswer answer(std::string_view path, std::optional<uid_t> visitor);
  [[nodiscard]] std::shared_ptr<const Overview> latest() const;
  [[nodiscard]] bool is_alive() const;
  std::shared_ptr<const std::string> sample_json();

  LocalUsers users_;
  LivePage page_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Overview> latest_ = std::make_shared<const Overview>();
  Clock::time_point published_ = Clock::now();
  std::mutex sample_mutex_;
  std::weak_ptr<const proto::Sample> drawn_;
  std::shared_ptr<const std::string> sample_json_ = std::make_shared<const std::string>("null");
  HttpServer server_;  ///< last, since its threads use the rest
};

}  // namespace sagitta::master
