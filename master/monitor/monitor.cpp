#include "master/monitor/monitor.hpp"

#include <fmt/core.h>
#include <httplib.h>

#include <charconv>
#include <numeric>

#include "common/files/printable.hpp"
#include "common/wire/convert.hpp"
#include "master/loopback.hpp"
#include "master/monitor/metrics.hpp"
#include "master/monitor/overview_json.hpp"

namespace sagitta::master {
namespace {

using namespace std::chrono_literals;
using httplib::Request;
using httplib::Response;

constexpr auto kStuck = 5s;  // twenty overviews
constexpr int kThreads = 8;  // a browser alone opens six connections
/// With its charset httplib leaves it uncompressed. Brotli would take seconds for a large event.
constexpr const char* kJson = "application/json; charset=utf-8";

/// Takes "host", "host:port", "[::1]" or "[::1]:port".
std::string host_in(const std::string& authority) {
  return authority.starts_with('[') ? authority.substr(1, authority.find(']') - 1)
                                    : authority.substr(0, authority.find(':'));
}

void answer(Response& response, int status, const std::string& text) {
  response.status = status;
  response.set_content(text + '\n', "text/plain; charset=utf-8");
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

class Monitor::Server {
 public:
  Server(HttpAddress address, LivePage page) : address_(std::move(address)), page_(std::move(page)) {
    configure();
    add_routes();
    if (address_.port == 0) {
      address_.port = http_.bind_to_any_port(address_.host);
    } else if (!http_.bind_to_port(address_.host, address_.port)) {
      address_.port = -1;
    }
    if (address_.port < 0) throw SettingsError("cannot listen for --http: the port is taken, or the host is another");
    thread_ = std::jthread([this] { http_.listen_after_bind(); });
    while (!http_.is_running()) std::this_thread::yield();  // until then `stop` would do nothing
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  Server(Server&&) = delete;
  Server& operator=(Server&&) = delete;
  ~Server() { http_.stop(); }

  [[nodiscard]] const HttpAddress& address() const { return address_; }

  void publish(std::shared_ptr<const Overview> overview) {
    const std::scoped_lock lock(mutex_);
    latest_.swap(overview);
    published_ = Clock::now();
  }

 private:
  std::shared_ptr<const Overview> latest() const {
    const std::scoped_lock lock(mutex_);
    return latest_;
  }

  bool is_alive() const {
    const std::scoped_lock lock(mutex_);
    return Clock::now() - published_ < kStuck;
  }

  void configure() {
    http_.new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
    // httplib's own SO_REUSEPORT would let a second service share the port unnoticed.
    http_.set_socket_options([](int socket) {
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    // A connection holds a thread for as long as it is open.
    http_.set_keep_alive_max_count(1).set_keep_alive_timeout(1).set_read_timeout(2s);
    http_.set_default_headers({{"Cache-Control", "no-store"}, {"X-Content-Type-Options", "nosniff"}});
    http_.set_pre_routing_handler([this](const Request& request, Response& response) {
      return refuses(request, response) ? httplib::Server::HandlerResponse::Handled
                                        : httplib::Server::HandlerResponse::Unhandled;
    });
  }

  /// Comes before any body is read.
  bool refuses(const Request& request, Response& response) const {
    if (request.method != "GET" && request.method != "HEAD") {
      response.set_header("Allow", "GET, HEAD");
      answer(response, 405, "the monitor is read-only");
    } else if (request.ranges.size() > 1) {
      // httplib would copy the answer once for each range, even this one.
      const_cast<Request&>(request).ranges.clear();
      answer(response, 416, "ask for one range at most");
    } else if (address_.is_local() && !HttpAddress{host_in(request.get_header_value("Host"))}.is_local()) {
      // Any web site could read a loopback port by pointing a name of its own at it.
      answer(response, 403, "ask for localhost or 127.0.0.1");
    }
    return !response.body.empty();
  }

  void add_routes() {
    const auto get = [this](const char* path, std::function<void(Response&)> handle) {
      http_.Get(path, [handle = std::move(handle)](const Request&, Response& response) { handle(response); });
    };
    get("/", [this](Response& response) { response.set_content(page_.html, "text/html; charset=utf-8"); });
    get("/metrics", [this](Response& response) {
      response.set_content(metrics_text(*latest()), "text/plain; version=0.0.4; charset=utf-8");
    });
    get("/healthz", [this](Response& response) {
      is_alive() ? answer(response, 200, "alive") : answer(response, 503, "the master is stuck");
    });
    get("/readyz", [this](Response& response) {
      is_alive() && latest()->is_ready ? answer(response, 200, "ready") : answer(response, 503, "not ready");
    });
    get(R"(/overview\.json)", [this](Response& response) { response.set_content(overview_json(*latest()), kJson); });
    get(R"(/event\.json)", [this](Response& response) { response.set_content(sample_json(), kJson); });
  }

  /// A sample is decoded once, however many ask for it.
  std::string sample_json() {
    const std::scoped_lock lock(sample_mutex_);
    const auto sample = latest()->statistics.sample;
    if (sample == drawn_.lock()) return sample_json_;
    const auto [x, y, z] = columns_in(sample->hits);
    Hits hits{std::vector<std::int64_t>(x.size()), {x.begin(), x.end()}, {y.begin(), y.end()}, {z.begin(), z.end()}};
    std::iota(hits.id.begin(), hits.id.end(), 1);
    sample_json_ = page_.event_json(fmt::format("event {} of stream '{}'", sample->result.id(), sample->stream), hits,
                                    std::get<Reconstruction>(outcome_of(sample->result, hits.size())));
    drawn_ = sample;
    return sample_json_;
  }

  HttpAddress address_;
  LivePage page_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Overview> latest_ = std::make_shared<const Overview>();
  Clock::time_point published_ = Clock::now();
  std::mutex sample_mutex_;
  std::weak_ptr<const SampledEvent> drawn_;
  std::string sample_json_ = "null";
  httplib::Server http_;
  std::jthread thread_;
};

Monitor::Monitor(const HttpAddress& address, LivePage page)
    : server_(std::make_unique<Server>(address, std::move(page))) {}

Monitor::~Monitor() = default;

std::string Monitor::url() const {
  const auto& [host, port] = server_->address();
  return fmt::format("http://{}:{}/", host.find(':') == std::string::npos ? host : '[' + host + ']', port);
}

void Monitor::publish(Overview overview) { server_->publish(std::make_shared<const Overview>(std::move(overview))); }

}  // namespace sagitta::master
