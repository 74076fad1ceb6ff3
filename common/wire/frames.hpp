#pragma once

#include <google/protobuf/message_lite.h>

#include <zmq.hpp>

#include "common/wire/payload.hpp"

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

/// ZeroMQ keeps the bytes alive until it has sent them, and lets go of them on a thread of its own.
inline zmq::message_t frame_of(SharedBytes bytes) {
  using Owner = std::shared_ptr<const void>;
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it only reads them
  return {const_cast<char*>(bytes.view.data()), bytes.view.size(),
          [](void* /*data*/, void* owner) { delete static_cast<Owner*>(owner); }, new Owner(std::move(bytes.owner))};
}

/// A socket that has taken a message's first frame takes the others too.
inline void send_message(zmq::socket_t& socket, const google::protobuf::MessageLite& header, const Payload& payload) {
  std::vector<SharedBytes> frames = payload.frames();
  try_send(socket, frame_of(header), !frames.empty());
  for (std::size_t left = frames.size(); SharedBytes& frame : frames)
    try_send(socket, frame_of(std::move(frame)), --left > 0);
}

/// The frames that follow a header.
inline Payload receive_payload(zmq::socket_t& socket, const zmq::message_t& header) {
  Payload payload;
  for (bool more = header.more(); more;) {
    const auto frame = std::make_shared<zmq::message_t>();
    more = try_receive(socket, *frame) && frame->more();
    // A small frame lies wherever it came in ZeroMQ's buffer.
    const bool is_aligned = reinterpret_cast<std::uintptr_t>(frame->data()) % sizeof(float) == 0;
    payload.append(is_aligned ? SharedBytes{frame->to_string_view(), frame} : copy_of(frame->to_string_view()));
  }
  return payload;
}

}  // namespace sagitta
