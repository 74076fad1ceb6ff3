#include "master/idle_connections.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>
#include <utility>
#include <vector>

#include "common/wire/frames.hpp"

namespace sagitta::master {

IdleConnections::IdleConnections(zmq::context_t& context, zmq::socket_t& router)
    : router_(router), monitor_(context, zmq::socket_type::pair) {
  constexpr const char* kAddress = "inproc://connections";
  if (zmq_socket_monitor(router_.handle(), kAddress, ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_DISCONNECTED) != 0)
    throw zmq::error_t();
  monitor_.set(zmq::sockopt::linger, 0);
  monitor_.set(zmq::sockopt::rcvhwm, 0);  // ZeroMQ's thread would block on a full monitor
  monitor_.connect(kAddress);
}

IdleConnections::~IdleConnections() { zmq_socket_monitor(router_.handle(), nullptr, 0); }

void IdleConnections::note_request(const Peer& peer, const zmq::message_t& frame) {
  talkers_[peer] = {zmq_msg_get(frame.handle(), ZMQ_SRCFD), true};
}

void IdleConnections::note_reply(const Peer& peer) {
  if (const auto talker = talkers_.find(peer); talker != talkers_.end()) talker->second.has_news = true;
}

/// An event is a frame of its 16-bit kind and the 32-bit descriptor, and a frame with the endpoint.
void IdleConnections::read_events(Clock::time_point now) {
  for (zmq::message_t frame; try_receive(monitor_, frame);) {
    std::uint16_t kind = 0;
    std::int32_t descriptor = 0;
    std::memcpy(&kind, frame.data(), sizeof kind);
    std::memcpy(&descriptor, frame.data<char>() + sizeof kind, sizeof descriptor);
    try_receive(monitor_, frame);
    if (kind == ZMQ_EVENT_ACCEPTED) {
      last_used_[descriptor] = now;
    } else {
      last_used_.erase(descriptor);
    }
  }
}

void IdleConnections::hang_up(int descriptor, Clock::time_point now) {
  // The number may pass to another socket at any moment. libzmq reports a connection's end before it closes it, so
  // a copy that was made before a look that finds no such report is of the right one.
  const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  read_events(now);
  if (const auto entry = last_used_.find(descriptor); entry != last_used_.end() && now - entry->second > kExpiry) {
    // Without a descriptor to spare, which is when this matters most, the moment's risk is taken.
    shutdown(copy >= 0 ? copy : descriptor, SHUT_RD);
    last_used_.erase(entry);
  }
  if (copy >= 0) close(copy);
}

void IdleConnections::close_expired(Clock::time_point now) {
  read_events(now);
  for (auto& [peer, talker] : talkers_) {
    if (!std::exchange(talker.has_news, false)) continue;
    talker.last_used = now;
    if (const auto entry = last_used_.find(talker.descriptor); entry != last_used_.end()) entry->second = now;
  }
  std::erase_if(talkers_, [&](const auto& entry) { return now - entry.second.last_used > kExpiry; });
  std::vector<int> expired;
  for (const auto& [descriptor, last_used] : last_used_) {
    if (now - last_used > kExpiry) expired.push_back(descriptor);
  }
  for (const int descriptor : expired) hang_up(descriptor, now);
}

}  // namespace sagitta::master
