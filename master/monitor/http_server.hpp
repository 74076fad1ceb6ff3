#pragma once

#include <functional>
#include <string>
#include <string_view>

struct MHD_Connection;
struct MHD_Daemon;

namespace sagitta::master {

struct HttpAddress {
  std::string host;
  int port;  ///< 0 for any that is free

  /// PORT, which is on loopback, or HOST:PORT. Throws SettingsError.
  static HttpAddress parse(const std::string& text);
  [[nodiscard]] bool is_local() const;
  /// HOST:PORT, as in a URL.
  [[nodiscard]] std::string text() const;
};

struct HttpAnswer {
  int status;
  std::string body;
  const char* type = "text/plain; charset=utf-8";
};

/// Answers GET and HEAD on threads of its own. Connections are limited in number and memory, and no body is read.
class HttpServer {
 public:
  using Pages = std::function<HttpAnswer(std::string_view path)>;

  /// Throws SettingsError.
  HttpServer(HttpAddress address, Pages pages);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  HttpServer(HttpServer&&) = delete;
  HttpServer& operator=(HttpServer&&) = delete;
  /// Waits for the answers that are being made.
  ~HttpServer();

  /// With the port that it got.
  [[nodiscard]] HttpAddress address() const;

 private:
  [[nodiscard]] HttpAnswer answer(MHD_Connection* connection, std::string_view method, std::string_view path) const;

  HttpAddress asked_;
  Pages pages_;
  MHD_Daemon* daemon_ = nullptr;
};

}  // namespace sagitta::master
