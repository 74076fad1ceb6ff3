// The checks of a client's request that need no knowledge of the service.
#pragma once

#include <stdexcept>
#include <vector>

#include "common/wire/event_message.hpp"
#include "master/client_port.hpp"

namespace sagitta::master {

struct Refused : std::runtime_error {
  Refused(proto::Refusal::Cause why, const std::string& message) : std::runtime_error(message), cause(why) {}
  [[nodiscard]] proto::Reply reply() const;

  proto::Refusal::Cause cause;
};

// These throw Refused.
proto::Request parse_request(const Incoming& incoming);
void check_limits(const proto::Open& request);
/// Hits that came in the message are moved out of it. The memory is the stream's, if it has any.
std::vector<WireEvent> take_events(proto::Events& events, Payload payload, const SharedMemory* memory);

}  // namespace sagitta::master
