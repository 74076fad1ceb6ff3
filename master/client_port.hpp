#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/wire/payload.hpp"
#include "proto/sagitta.pb.h"

namespace sagitta::master {

/// Names a connection.
using Peer = std::string;

struct Incoming {
  Peer peer;
  std::string_view bytes;
  Payload payload;
  bool may_stop = false;
};

enum class Delivery : std::uint8_t { kSent, kFull, kGone };

/// The way to the clients. It never waits.
class ClientPort {
 public:
  ClientPort() = default;
  ClientPort(const ClientPort&) = delete;
  ClientPort& operator=(const ClientPort&) = delete;
  ClientPort(ClientPort&&) = delete;
  ClientPort& operator=(ClientPort&&) = delete;
  virtual ~ClientPort() = default;

  virtual Delivery send(const Peer& peer, const proto::Reply& reply, const Payload& payload) = 0;
  Delivery send(const Peer& peer, const proto::Reply& reply) { return send(peer, reply, {}); }
};

inline proto::Reply new_reply() {
  proto::Reply reply;
  reply.set_version(proto::VERSION_CURRENT);
  return reply;
}

}  // namespace sagitta::master
