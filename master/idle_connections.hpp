#pragma once

#include <unordered_map>
#include <zmq.hpp>

#include "common/system/wakeup.hpp"
#include "master/client_port.hpp"

namespace sagitta::master {

/// Closes the connections of a ROUTER over which no message goes. An open stream gets heartbeats, so it is never idle.
///
/// libzmq cannot close one connection, but it names their descriptors, and drops one that reads an end of file.
class IdleConnections {
 public:
  static constexpr std::chrono::seconds kExpiry{60};

  /// The router must not be bound yet, and must outlive this.
  IdleConnections(zmq::context_t& context, zmq::socket_t& router);
  IdleConnections(const IdleConnections&) = delete;
  IdleConnections& operator=(const IdleConnections&) = delete;
  IdleConnections(IdleConnections&&) = delete;
  IdleConnections& operator=(IdleConnections&&) = delete;
  ~IdleConnections();

  void note_request(const Peer& peer, const zmq::message_t& frame);
  void note_reply(const Peer& peer);
  /// What was noted since the last call counts as having happened `now`.
  void close_expired(Clock::time_point now);

 private:
  struct Talker {
    int descriptor;
    bool has_news;
    Clock::time_point last_used;
  };

  void read_events(Clock::time_point now);
  void hang_up(int descriptor, Clock::time_point now);

  zmq::socket_t& router_;
  zmq::socket_t monitor_;
  std::unordered_map<int, Clock::time_point> last_used_;  ///< of each open descriptor
  std::unordered_map<Peer, Talker> talkers_;
};

}  // namespace sagitta::master
