#include "client/connection.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <cstring>

#include "common/event/errors.hpp"
#include "common/system/printable.hpp"
#include "common/wire/frames.hpp"

namespace sagitta::client {
namespace {

/// ZeroMQ would try again for ever, without a word.
void check_permission(const std::string& endpoint) {
  constexpr std::string_view kIpc = "ipc://";
  if (endpoint.starts_with(kIpc) && faccessat(AT_FDCWD, &endpoint[kIpc.size()], W_OK, AT_EACCESS) != 0 &&
      errno == EACCES) {
    throw SettingsError(
        fmt::format("{} belongs to another user, and you have no permission to open it; its operator can admit you "
                    "with --users {}, in a folder that you may enter",
                    endpoint, geteuid()));
  }
}

}  // namespace

Connection::Connection(zmq::context_t& context, std::string endpoint, const std::optional<Credentials>& credentials)
    : endpoint_(std::move(endpoint)),
      socket_(context, zmq::socket_type::dealer),
      monitor_(context, zmq::socket_type::pair) {
  check_permission(endpoint_);
  socket_.set(zmq::sockopt::linger, 0);
  // Credits bound both ways.
  socket_.set(zmq::sockopt::sndhwm, 0);
  socket_.set(zmq::sockopt::rcvhwm, 0);
  socket_.set(zmq::sockopt::ipv6, endpoint_.contains('['));
  if (credentials) {
    socket_.set(zmq::sockopt::curve_serverkey, credentials->server_key);
    socket_.set(zmq::sockopt::curve_publickey, credentials->own.public_key);
    socket_.set(zmq::sockopt::curve_secretkey, credentials->own.secret_key);
  }
  static std::atomic<std::uint64_t> monitors = 0;
  const std::string address = fmt::format("inproc://sagitta-monitor-{}", ++monitors);
  zmq_socket_monitor(socket_.handle(), address.c_str(),
                     ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH |
                         ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL | ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL);
  monitor_.set(zmq::sockopt::linger, 0);
  monitor_.set(zmq::sockopt::rcvhwm, 0);  // ZeroMQ's thread would block on a full monitor
  monitor_.connect(address);
  try {
    despite_signals([&] { socket_.connect(endpoint_); });
  } catch (const zmq::error_t& error) {
    throw SettingsError(
        fmt::format("'{}' is not an endpoint ({}); write it as tcp://HOST:PORT", endpoint_, error.what()));
  }
  descriptors_ = {socket_.get(zmq::sockopt::fd), monitor_.get(zmq::sockopt::fd)};
}

Connection::~Connection() { zmq_socket_monitor(socket_.handle(), nullptr, 0); }

void Connection::send(proto::Request& request, const Payload& payload) {
  request.set_version(proto::VERSION_CURRENT);
  send_message(socket_, request, payload);
}

void Connection::linger() { socket_.set(zmq::sockopt::linger, 200); }

bool Connection::has_input() { return sagitta::has_input(socket_) || sagitta::has_input(monitor_); }

void Connection::read_events() {
  // A service that is killed fails one handshake; one that cannot read ours fails them all.
  constexpr int kFailuresOfAWrongKey = 8;
  zmq::message_t frame;
  while (try_receive(monitor_, frame)) {
    std::uint16_t event = 0;
    std::memcpy(&event, frame.data(), sizeof event);
    while (frame.more() && try_receive(monitor_, frame)) {
    }
    has_shaken_hands_ = has_shaken_hands_ || event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED;
    has_dropped_ = has_dropped_ || (has_shaken_hands_ && event == ZMQ_EVENT_DISCONNECTED);
    if (event == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH)
      throw SettingsError(endpoint_ + " does not admit this key; its operator must add it to --clients");
    if (event == ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL ||
        (event == ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL && !trusts_keys_ &&
         ++failed_handshakes_ >= kFailuresOfAWrongKey)) {
      throw SettingsError(fmt::format(
          "the handshake with {} fails: give --key and its --server-key if, and only if, it has keys", endpoint_));
    }
  }
}

std::optional<Received> Connection::receive() {
  zmq::message_t frame;
  if (!try_receive(socket_, frame)) {
    read_events();
    // A last reply may have come just before the drop.
    if (!has_dropped_ || !try_receive(socket_, frame)) return std::nullopt;
  }
  Received received{.payload = receive_payload(socket_, frame)};
  if (!received.reply.ParseFromArray(frame.data(), static_cast<int>(frame.size())) ||
      (frame.more() && !received.reply.has_results()))
    throw SettingsError(endpoint_ + " is not a Sagitta service");
  return received;
}

proto::Reply ask(const std::string& endpoint, const std::optional<Credentials>& credentials, proto::Request request,
                 Clock::duration timeout) {
  zmq::context_t context;
  Connection connection(context, endpoint, credentials);
  connection.send(request);
  const Wakeup never;
  for (auto deadline = Clock::now() + timeout; Clock::now() < deadline;) {
    while (const auto received = connection.receive()) {
      const proto::Reply& reply = received->reply;
      if (reply.has_refusal())
        throw SettingsError(
            fmt::format("{} refuses: {}", endpoint, printable(reply.refusal().message(), kLongestServiceMessage)));
      if (!reply.has_heartbeat()) return reply;
      deadline = Clock::now() + std::max<Clock::duration>(timeout, std::chrono::seconds(2));
    }
    if (connection.has_dropped())
      throw ServiceError(fmt::format("the service at {} went away before it answered", endpoint));
    if (!connection.has_input()) never.wait(std::chrono::milliseconds(100), connection.descriptors());
  }
  check_permission(endpoint);
  throw ServiceError(
      fmt::format("no service answers at {} within {:g} s", endpoint, std::chrono::duration<double>(timeout).count()));
}

}  // namespace sagitta::client
