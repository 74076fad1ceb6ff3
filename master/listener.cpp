#include "master/listener.hpp"

#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "common/event/errors.hpp"
#include "common/event/limits.hpp"
#include "common/wire/frames.hpp"
#include "master/endpoints.hpp"

namespace sagitta::master {
namespace {

constexpr std::string_view kOperator = "operator";
constexpr std::string_view kIpc = "ipc://";

/// ZeroMQ would remove whatever has an ipc endpoint's name.
void check_vacant(const std::string& endpoint) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::error_code ignored;
  if (!endpoint.starts_with(kIpc) || !std::filesystem::exists(endpoint.substr(kIpc.size()), ignored)) return;
  if (!std::filesystem::is_socket(endpoint.substr(kIpc.size()), ignored))
    throw SettingsError(fmt::format("cannot listen on {}: there is a file of that name", endpoint));
  endpoint.copy(&address.sun_path[0], sizeof address.sun_path - 1, kIpc.size());
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  const bool is_stale =
      connect(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 && errno == ECONNREFUSED;
  close(probe);
  if (!is_stale) throw SettingsError(fmt::format("cannot listen on {}: it is in use", endpoint));
}

/// Only those who may write to a socket's file can connect to it.
void open_to_all_users(const std::string& endpoint) {
  if (!endpoint.starts_with(kIpc) || endpoint[kIpc.size()] == '@') return;
  using std::filesystem::perms;
  std::filesystem::permissions(endpoint.substr(kIpc.size()), perms::group_write | perms::others_write,
                               std::filesystem::perm_options::add);
}

}  // namespace

void ListenerConfig::check() const {
  if (!endpoint.starts_with("tcp://") && !endpoint.starts_with("ipc://")) {
    throw SettingsError(
        fmt::format("'{}' is not an endpoint; write it as tcp://127.0.0.1:5555 or ipc://PATH", endpoint));
  }
  const bool has_lists = !clients.empty() || !operators.empty();
  if (keys && !has_lists)
    throw SettingsError("--key needs the public keys that may connect, in --clients or --operators");
  if (!keys && has_lists) throw SettingsError("--clients and --operators need the service's own --key");
  if (!keys && !users.everyone && !is_local(endpoint)) {
    throw SettingsError(
        fmt::format("other hosts can reach {}, so it needs --key and --clients (see 'sagitta keygen'). "
                    "On a network where everyone is trusted, --insecure does without",
                    endpoint));
  }
}

Listener::Listener(ListenerConfig config) : config_(std::move(config)), context_(config_.io_threads) {
  config_.check();
  check_vacant(config_.endpoint);
  admissions_.set(zmq::sockopt::linger, 0);
  admissions_.bind("inproc://zeromq.zap.01");
  // With a domain even keyless peers go through the handshake, which shuts out ZeroMQ's first wire format. Any
  // bytes are valid in that one, so a web page could otherwise send requests to a loopback port.
  router_.set(zmq::sockopt::zap_domain, "sagitta");
  router_.set(zmq::sockopt::router_mandatory, true);  // or a full queue drops replies silently
  router_.set(zmq::sockopt::maxmsgsize, static_cast<std::int64_t>(limits::kMessageBytes));
  router_.set(zmq::sockopt::rcvhwm, 8);
  router_.set(zmq::sockopt::sndhwm, 32);
  router_.set(zmq::sockopt::linger, 1000);
  router_.set(zmq::sockopt::handshake_ivl, 10'000);
  // ZeroMQ's own heartbeats stay off: with a full queue they can abort libzmq 4.3. Half-open connections end as idle.
  router_.set(zmq::sockopt::ipv6, config_.endpoint.contains('['));
  if (config_.keys) {
    router_.set(zmq::sockopt::curve_server, true);
    router_.set(zmq::sockopt::curve_secretkey, config_.keys->secret_key);
  }
  try {
    router_.bind(bindable(config_.endpoint));
  } catch (const zmq::error_t& error) {
    throw SettingsError(fmt::format("cannot listen on {}: {}", config_.endpoint, error.what()));
  }
  if (!config_.keys && (config_.users.everyone || !config_.users.named.empty())) open_to_all_users(endpoint());
  descriptors_ = {router_.get(zmq::sockopt::fd), admissions_.get(zmq::sockopt::fd)};
}

/// A request's frames are: version, id, domain, address, routing id, mechanism and, for CURVE, the key (ZeroMQ RFC 27).
std::optional<std::string> Listener::label_for(const std::vector<std::string>& request) {
  const std::string& address = request.at(3);
  // The request does not name its socket, so the user is looked up for each message. For a peer that has no address
  // libzmq does not record the descriptor, and would pass on one that the peer claims.
  if (!config_.keys) return address.empty() ? std::nullopt : std::optional(std::to_string(connections_.count_events()));
  std::array<char, 41> key{};
  if (request.size() != 7 || request[6].size() != 32) return std::nullopt;
  zmq_z85_encode(key.data(), reinterpret_cast<const std::uint8_t*>(request[6].data()), request[6].size());
  const auto lists = [&](const std::vector<std::string>& keys) { return std::ranges::contains(keys, key.data()); };
  if (lists(config_.operators)) return std::string(kOperator);
  if (lists(config_.clients)) return "client";
  spdlog::debug("refused the key {} from {}", key.data(), address);
  return std::nullopt;
}

void Listener::answer_admissions() {
  zmq::message_t frame;
  while (try_receive(admissions_, frame)) {
    std::vector<std::string> request{frame.to_string()};
    while (frame.more() && try_receive(admissions_, frame)) request.push_back(frame.to_string());
    const auto label = label_for(request);
    const std::array<std::string, 6> reply{"1.0", request.at(1), label ? "200" : "400", "", label.value_or(""), ""};
    for (const std::string& part : reply) try_send(admissions_, zmq::message_t(part), &part != &reply.back());
  }
}

bool Listener::has_input() {
  answer_admissions();
  return sagitta::has_input(router_);
}

std::optional<Incoming> Listener::receive() {
  zmq::message_t frame;
  if (!try_receive(router_, frame) || !try_receive(router_, body_)) return std::nullopt;
  Incoming incoming{frame.to_string(), body_.to_string_view(), receive_payload(router_, body_)};
  const char* property = zmq_msg_gets(body_.handle(), "User-Id");
  const std::string_view label = property != nullptr ? property : "";
  if (config_.keys) {
    incoming.may_stop = label == kOperator;
  } else {
    std::uint64_t handshake = 0;
    std::from_chars(label.begin(), label.end(), handshake);
    const std::optional<uid_t> user = connections_.sender_of(body_, handshake);
    if (!config_.users.admits(user)) {
      refuse(incoming.peer, user);
      return std::nullopt;
    }
    incoming.may_stop = is_owner(user);
  }
  connections_.note_request(incoming.peer, body_);
  return incoming;
}

void Listener::refuse(const Peer& peer, std::optional<uid_t> user) {
  if (user) spdlog::debug("refused the user {}", *user);
  proto::Reply reply = new_reply();
  reply.mutable_refusal()->set_cause(proto::Refusal::FORBIDDEN);
  reply.mutable_refusal()->set_message(LocalUsers::refusal_of(user));
  send(peer, reply);
}

Delivery Listener::send(const Peer& peer, const proto::Reply& reply, const Payload& payload) {
  try {
    if (!try_send(router_, zmq::message_t(peer), true)) return Delivery::kFull;
    send_message(router_, reply, payload);
    connections_.note_reply(peer);
    return Delivery::kSent;
  } catch (const zmq::error_t& error) {
    if (error.num() != EHOSTUNREACH) throw;
    return Delivery::kGone;
  }
}

}  // namespace sagitta::master
