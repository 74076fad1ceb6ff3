#pragma once

#include <google/protobuf/message_lite.h>

#include <zmq.hpp>

namespace sagitta {

/// Serialises straight into the frame that ZeroMQ will send.
inline zmq::message_t frame_of(const google::protobuf::MessageLite& message) {
  zmq::message_t frame(message.ByteSizeLong());
  message.SerializeWithCachedSizesToArray(frame.data<std::uint8_t>());
  return frame;
}

/// A signal interrupts even a call that does not wait, and then it is safe to call again.
template <class Call>
auto despite_signals(Call call) {
  while (true) {
    try {
      return call();
    } catch (const zmq::error_t& error) {
      if (error.num() != EINTR) throw;
    }
  }
}

/// A socket's descriptor tells only of changes, so this must be asked before each wait on it.
inline bool has_input(zmq::socket_t& socket) {
  return (despite_signals([&] { return socket.get(zmq::sockopt::events); }) & ZMQ_POLLIN) != 0;
}

inline bool try_receive(zmq::socket_t& socket, zmq::message_t& frame) {
  return despite_signals([&] { return socket.recv(frame, zmq::recv_flags::dontwait); }).has_value();
}

inline bool try_send(zmq::socket_t& socket, zmq::message_t frame, bool more = false) {
  const auto flags = zmq::send_flags::dontwait | (more ? zmq::send_flags::sndmore : zmq::send_flags::none);
  return despite_signals([&] { return socket.send(frame, flags); }).has_value();
}

}  // namespace sagitta
