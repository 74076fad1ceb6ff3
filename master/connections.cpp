#include "master/connections.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>
#include <utility>
#include <vector>

#include "common/wire/frames.hpp"
#include "master/peer_user.hpp"

namespace sagitta::master {

Connections::Connections(zmq::context_t& context, zmq::socket_t& router, LocalUsers users)
    : router_(router), monitor_(context, zmq::socket_type::pair), users_(std::move(users)) {
  constexpr const char* kAddress = "inproc://connections";
  if (zmq_socket_monitor(router_.handle(), kAddress, ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_DISCONNECTED) != 0)
    throw zmq::error_t();
  monitor_.set(zmq::sockopt::linger, 0);
  monitor_.set(zmq::sockopt::rcvhwm, 0);  // ZeroMQ's thread would block on a full monitor
  monitor_.connect(kAddress);
}

Connections::~Connections() { zmq_socket_monitor(router_.handle(), nullptr, 0); }

std::uint64_t Connections::count_events() {
  read_events();
  return events_;
}

std::optional<uid_t> Connections::sender_of(const zmq::message_t& frame, std::uint64_t handshake) {
  // A message can outlive its connection, so the descriptor's holder counts only if it held it at that handshake.
  const int descriptor = zmq_msg_get(frame.handle(), ZMQ_SRCFD);
  if (const Socket& socket = sockets_[descriptor];
      socket.accepted <= handshake && (socket.is_open || socket.ended > handshake))
    return socket.user;
  // With several threads the acceptance may be reported after the handshake. An end is reported before the close.
  const std::optional<uid_t> user = user_connected_to(descriptor);
  read_events();
  return sockets_[descriptor].ended <= handshake ? user : std::nullopt;
}

void Connections::note_request(const Peer& peer, const zmq::message_t& frame) {
  activities_[peer] = {zmq_msg_get(frame.handle(), ZMQ_SRCFD), true};
}

void Connections::note_reply(const Peer& peer) {
  if (const auto activity = activities_.find(peer); activity != activities_.end()) activity->second.has_news = true;
}

/// An event is a frame of its 16-bit kind and the 32-bit descriptor, and a frame with the endpoint.
void Connections::read_events() {
  for (zmq::message_t frame; try_receive(monitor_, frame);) {
    std::uint16_t kind = 0;
    std::int32_t descriptor = 0;
    std::memcpy(&kind, frame.data(), sizeof kind);
    std::memcpy(&descriptor, frame.data<char>() + sizeof kind, sizeof descriptor);
    try_receive(monitor_, frame);
    Socket& socket = sockets_[descriptor];
    if (kind == ZMQ_EVENT_ACCEPTED) {
      // If the descriptor is another's by now, this connection has ended, and no later handshake is its own.
      socket = {++events_, socket.ended, user_connected_to(descriptor), !socket.has_ended_early};
    } else {
      socket.ended = ++events_;
      socket.has_ended_early = !std::exchange(socket.is_open, false);
      if (socket.has_ended_early) socket.user.reset();
    }
  }
}

bool Connections::has_expired(const Socket& socket, Clock::time_point now) const {
  return socket.is_open && !socket.is_hung_up &&
         now - socket.last_used.value_or(now) > (users_.admits(socket.user) ? kExpiry : kTimeForRefusal);
}

void Connections::hang_up(int descriptor, Clock::time_point now) {
  // The number may pass to another socket at any moment. libzmq reports a connection's end before it closes it, so
  // a copy that was made before a look that finds no such report is of the right one.
  const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  read_events();
  if (Socket& socket = sockets_[descriptor]; has_expired(socket, now)) {
    // Without a descriptor to spare, which is when this matters most, the moment's risk is taken.
    shutdown(copy >= 0 ? copy : descriptor, SHUT_RDWR);
    socket.is_hung_up = true;
  }
  if (copy >= 0) close(copy);
}

void Connections::close_expired(Clock::time_point now) {
  read_events();
  for (auto& [peer, activity] : activities_) {
    if (!std::exchange(activity.has_news, false)) continue;
    activity.last_used = now;
    if (Socket& socket = sockets_[activity.descriptor]; users_.admits(socket.user)) socket.last_used = now;
  }
  std::erase_if(activities_, [&](const auto& entry) { return now - entry.second.last_used > kExpiry; });
  std::vector<int> expired;
  for (auto& [descriptor, socket] : sockets_) {
    if (!socket.last_used) socket.last_used = now;
    if (has_expired(socket, now)) expired.push_back(descriptor);
  }
  for (const int descriptor : expired) hang_up(descriptor, now);
}

}  // namespace sagitta::master
