#pragma once

#include <unordered_map>
#include <zmq.hpp>

#include "common/system/wakeup.hpp"
#include "master/client_port.hpp"
#include "master/local_users.hpp"

namespace sagitta::master {

/// Knows the user behind each connection of a ROUTER. It closes those of users who are not admitted, and those over
/// which no message goes. An open stream gets heartbeats, so it is never idle.
///
/// libzmq cannot close one connection, but it names their descriptors, and drops one that reads an end of file.
class Connections {
 public:
  static constexpr std::chrono::seconds kExpiry{60};
  /// For a user who is not admitted: enough to ask and to hear why.
  static constexpr std::chrono::seconds kTimeForRefusal{1};

  /// The router must not be bound yet, and must outlive this.
  Connections(zmq::context_t& context, zmq::socket_t& router, LocalUsers users);
  Connections(const Connections&) = delete;
  Connections& operator=(const Connections&) = delete;
  Connections(Connections&&) = delete;
  Connections& operator=(Connections&&) = delete;
  ~Connections();

  /// How many times one has been accepted or has ended. Call it before letting any handshake finish.
  std::uint64_t count_events();
  /// Who sent a frame, given that count as of its connection's handshake. Nothing if that is not known.
  std::optional<uid_t> sender_of(const zmq::message_t& frame, std::uint64_t handshake);

  void note_request(const Peer& peer, const zmq::message_t& frame);
  void note_reply(const Peer& peer);
  /// What was noted since the last call counts as having happened `now`.
  void close_expired(Clock::time_point now);

 private:
  struct PeerActivity {
    int descriptor;
    bool has_news;
    Clock::time_point last_used;
  };

  struct Socket {
    /// The count of events at the descriptor's latest acceptance and latest end.
    std::uint64_t accepted = 0, ended = 0;
    std::optional<uid_t> user;
    bool is_open = false;
    bool is_hung_up = false;
    /// One of ZeroMQ's threads has reported a connection's end before another has reported its acceptance.
    bool has_ended_early = false;
    std::optional<Clock::time_point> last_used;
  };

  void read_events();
  [[nodiscard]] bool has_expired(const Socket& socket, Clock::time_point now) const;
  void hang_up(int descriptor, Clock::time_point now);

  zmq::socket_t& router_;
  zmq::socket_t monitor_;
  LocalUsers users_;
  std::uint64_t events_ = 0;
  std::unordered_map<int, Socket> sockets_;  ///< the latest that had each descriptor
  std::unordered_map<Peer, PeerActivity> activities_;
};

}  // namespace sagitta::master
