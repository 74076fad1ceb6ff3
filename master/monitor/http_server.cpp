#include "master/monitor/http_server.hpp"

#include <fmt/core.h>
#include <microhttpd.h>
#include <netdb.h>

#include <charconv>
#include <cstdint>
#include <memory>
#include <tuple>

#include "common/event/errors.hpp"
#include "common/system/printable.hpp"
#include "master/loopback.hpp"
#include "master/peer_user.hpp"

namespace sagitta::master {
namespace {

constexpr unsigned kConnections = 64;                // each has a thread; a browser alone opens six
constexpr std::size_t kBytesPerConnection = 65'536;  // a request brings the cookies of all that runs on localhost
constexpr unsigned kIdleSeconds = 5;

/// Takes "host", "host:port", "[::1]" or "[::1]:port".
std::string host_in(const std::string& authority) {
  return authority.starts_with('[') ? authority.substr(1, authority.find(']') - 1)
                                    : authority.substr(0, authority.find(':'));
}

MHD_Result send(MHD_Connection* connection, const HttpAnswer& answer) {
  auto held = std::make_unique<HttpAnswer>(answer);
  char* const body =
      const_cast<char*>(answer.body->data());  // NOLINT(cppcoreguidelines-pro-type-const-cast): only read
  MHD_Response* response = MHD_create_response_from_buffer_with_free_callback_cls(
      answer.body->size(), body, [](void* sent) { delete static_cast<HttpAnswer*>(sent); }, held.get());
  if (response == nullptr) return MHD_NO;
  std::ignore = held.release();
  MHD_add_response_header(response, "Content-Type", answer.type);
  MHD_add_response_header(response, "Allow", "GET, HEAD");
  MHD_add_response_header(response, "Cache-Control", "no-store");
  MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
  const MHD_Result result = MHD_queue_response(connection, answer.status, response);
  MHD_destroy_response(response);
  return result;
}

}  // namespace

HttpAddress HttpAddress::parse(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  const std::string_view digits = std::string_view(text).substr(colon + 1);
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), port);
  const std::string host = colon == std::string::npos ? "127.0.0.1" : host_in(text);
  const bool is_whole = colon == std::string::npos || colon == host.size() + (text.starts_with('[') ? 2 : 0);
  if (error != std::errc{} || end != digits.end() || host.empty() || !is_whole) {
    throw SettingsError(
        fmt::format("--http '{}' is not PORT or HOST:PORT, such as 9555 or 0.0.0.0:9555", printable(text)));
  }
  return {host, port};
}

bool HttpAddress::is_local() const { return host == "localhost" || is_loopback(host); }

std::string HttpAddress::text() const {
  return fmt::format("{}:{}", host.contains(':') ? '[' + host + ']' : host, port);
}

HttpServer::HttpServer(HttpAddress address, Pages pages) : asked_(std::move(address)), pages_(std::move(pages)) {
  // The first call for a request comes before its body, and an answer then ends the connection.
  const MHD_AccessHandlerCallback handle = [](void* server, MHD_Connection* connection, const char* path,
                                              const char* method, const char*, const char*, std::size_t*, void**) {
    return send(connection, static_cast<const HttpServer*>(server)->answer(connection, method, path));
  };
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(asked_.host.c_str(), std::to_string(asked_.port).c_str(), &wanted, &found);
      error != 0)
    throw SettingsError(
        fmt::format("cannot listen for --http on '{}': {}", printable(asked_.host), gai_strerror(error)));
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, &freeaddrinfo);
  for (; found != nullptr && daemon_ == nullptr; found = found->ai_next) {
    const unsigned flags = MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC |
                           (found->ai_family == AF_INET6 ? MHD_USE_DUAL_STACK : MHD_NO_FLAG);
    daemon_ = MHD_start_daemon(flags, asked_.port, nullptr, nullptr, handle, this,       //
                               MHD_OPTION_SOCK_ADDR, found->ai_addr,                     //
                               MHD_OPTION_CONNECTION_LIMIT, kConnections,                //
                               MHD_OPTION_CONNECTION_MEMORY_LIMIT, kBytesPerConnection,  //
                               MHD_OPTION_CONNECTION_TIMEOUT, kIdleSeconds, MHD_OPTION_END);
  }
  if (daemon_ == nullptr) throw SettingsError("cannot listen for --http: the port is taken, or the host is another");
}

HttpServer::~HttpServer() { MHD_stop_daemon(daemon_); }

HttpAddress HttpServer::address() const {
  return {asked_.host, MHD_get_daemon_info(daemon_, MHD_DAEMON_INFO_BIND_PORT)->port};
}

HttpAnswer HttpServer::answer(MHD_Connection* connection, std::string_view method, std::string_view path) const try {
  if (method != "GET" && method != "HEAD") return {405, "the monitor is read-only\n"};
  // Any web site could read a loopback port by pointing a name of its own at it.
  const char* host = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
  if (asked_.is_local() && (host == nullptr || !HttpAddress{host_in(host)}.is_local()))
    return {403, "ask for localhost or 127.0.0.1\n"};
  return pages_(path,
                user_connected_to(MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd));
} catch (const std::exception& error) {  // it cannot pass through the library's C
  return {500, fmt::format("{}\n", error.what())};
}

}  // namespace sagitta::master
