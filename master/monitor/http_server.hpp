#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <optional>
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
  HttpAnswer(int code, std::shared_ptr<const std::string> text, const char* media)
      : status(code), body(std::move(text)), type(media) {}
  HttpAnswer(int code, std::string text, const char* media = "text/plain; charset=utf-8")
      : HttpAnswer(code, std::make_shared<const std::string>(std::move(text)), media) {}

  int status;
  std::shared_ptr<const std::string> body;  ///< slow readers of a large page share it
  const char* type;
};

/// Answers GET and HEAD on threads of its own. Connections are limited in number and memory, and no body is read.
class HttpServer {
 public:
  /// The visitor is known if it is a user of this host.
  using Pages = std::function<HttpAnswer(std::string_view path, std::optional<uid_t> visitor)>;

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
