#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/system/descriptor.hpp"

namespace sagitta {

/// Short messages between the processes of one host. The socket has an abstract name, so it leaves no file behind, and
/// anyone can write to it: each message therefore carries a secret. No call waits.
class DatagramSocket {
 public:
  struct Message {
    std::uint64_t secret;
    std::uint64_t value;
  };

  struct Received {
    Message message;
    std::string sender;
    Descriptor file;  ///< if one came with it
  };

  DatagramSocket();

  /// Empty if the system gives no such socket. Then nothing is sent or received.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int descriptor() const { return socket_.number(); }

  /// False if the receiver is gone or its queue is full.
  [[nodiscard]] bool send(const std::string& receiver, Message message, int file = -1) const;
  [[nodiscard]] std::optional<Received> receive() const;

 private:
  Descriptor socket_;
  std::string name_;
};

}  // namespace sagitta
