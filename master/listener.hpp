#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>
#include <zmq.hpp>

#include "master/client_port.hpp"
#include "master/connections.hpp"
#include "master/listener_config.hpp"

namespace sagitta::master {

/// The master's ROUTER socket, and the check of who connects to it.
class Listener : public ClientPort {
 public:
  /// Throws SettingsError.
  explicit Listener(ListenerConfig config);

  [[nodiscard]] std::string endpoint() const { return router_.get(zmq::sockopt::last_endpoint); }
  /// The message's bytes last until the next call. That of a user who is not admitted is refused here.
  std::optional<Incoming> receive();
  using ClientPort::send;
  Delivery send(const Peer& peer, const proto::Reply& reply, const Payload& payload) override;
  void close_idle_connections(Clock::time_point now) { connections_.close_expired(now); }

  /// If this is false, the descriptors tell when it may have changed.
  bool has_input();
  [[nodiscard]] const std::array<int, 2>& descriptors() const { return descriptors_; }

 private:
  void answer_admissions();
  /// The label that all messages of the connection will carry, or nothing to turn it away.
  std::optional<std::string> label_for(const std::vector<std::string>& request);
  void refuse(const Peer& peer, std::optional<uid_t> user);

  ListenerConfig config_;
  zmq::context_t context_;
  zmq::socket_t admissions_{context_, zmq::socket_type::rep};
  zmq::socket_t router_{context_, zmq::socket_type::router};
  Connections connections_{context_, router_, config_.keys ? LocalUsers{.everyone = true} : config_.users};
  std::array<int, 2> descriptors_{};
  zmq::message_t body_;
};

}  // namespace sagitta::master
