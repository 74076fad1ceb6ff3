#pragma once

#include <array>
#include <optional>
#include <string>
#include <zmq.hpp>

#include "client/credentials.hpp"
#include "common/system/wakeup.hpp"
#include "common/wire/payload.hpp"
#include "proto/sagitta.pb.h"

namespace sagitta::client {

struct Received {
  proto::Reply reply;
  Payload payload;
};

/// One connection to a service. No call waits.
class Connection {
 public:
  /// Throws SettingsError for an endpoint that ZeroMQ cannot parse, or that this user may not open.
  Connection(zmq::context_t& context, std::string endpoint, const std::optional<Credentials>& credentials);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  Connection(Connection&&) = delete;
  Connection& operator=(Connection&&) = delete;
  ~Connection();

  /// Sets the version. Credits bound what is sent, so the queue has no limit of its own.
  void send(proto::Request& request, const Payload& payload = {});
  /// Throws SettingsError if the service does not admit this client.
  std::optional<Received> receive();
  /// Whether the service had answered the handshake and has gone since. What was sent may be lost.
  [[nodiscard]] bool has_shaken_hands() const { return has_shaken_hands_; }
  [[nodiscard]] bool has_dropped() const { return has_dropped_; }
  /// For a service that has admitted these keys before. A tunnel to one that is down fails handshakes too.
  void trust_keys() { trusts_keys_ = true; }
  /// Gives what is queued a moment to leave when the connection ends.
  void linger();

  /// If this is false, the descriptors tell when it may have changed.
  bool has_input();
  [[nodiscard]] std::array<int, 2> descriptors() const { return descriptors_; }

 private:
  void read_events();

  std::string endpoint_;
  zmq::socket_t socket_;
  zmq::socket_t monitor_;
  std::array<int, 2> descriptors_{};
  bool has_shaken_hands_ = false;
  bool has_dropped_ = false;
  bool trusts_keys_ = false;
  int failed_handshakes_ = 0;
};

/// Sends one request and returns its answer, waiting on while heartbeats come.
/// Throws ServiceError after `timeout` of silence, and SettingsError when refused.
proto::Reply ask(const std::string& endpoint, const std::optional<Credentials>& credentials, proto::Request request,
                 Clock::duration timeout);

}  // namespace sagitta::client
