#include "master/requests.hpp"

#include <fmt/core.h>

#include "common/event/limits.hpp"

namespace sagitta::master {

using proto::Refusal;

proto::Reply Refused::reply() const {
  proto::Reply made = new_reply();
  made.mutable_refusal()->set_cause(cause);
  made.mutable_refusal()->set_message(what());
  return made;
}

proto::Request parse_request(const Incoming& incoming) {
  proto::Request request;
  const bool is_parsed = request.ParseFromArray(incoming.bytes.data(), static_cast<int>(incoming.bytes.size()));
  if (!incoming.payload.is_empty() && !(is_parsed && request.has_submit()))
    throw Refused(Refusal::MALFORMED, "a message without hits must be one frame; use a DEALER socket");
  if (!is_parsed) throw Refused(Refusal::MALFORMED, "the message is not a sagitta.proto.Request");
  if (request.version() != proto::VERSION_CURRENT) {
    throw Refused(Refusal::WRONG_VERSION, fmt::format("the request has protocol version {}, and this service speaks {}",
                                                      request.version(), int{proto::VERSION_CURRENT}));
  }
  return request;
}

void check_limits(const proto::Open& request) {
  if (request.priority() > limits::kHighestPriority)
    throw Refused(Refusal::BAD_SETTINGS, fmt::format("a priority must lie between 1 and {}", limits::kHighestPriority));
  if (request.settings().ByteSizeLong() > limits::kSettingsBytes) {
    throw Refused(Refusal::OVER_LIMIT,
                  fmt::format("the settings are larger than the limit of {} MiB", limits::kSettingsBytes >> 20));
  }
}

std::vector<WireEvent> take_events(proto::Events& events, Payload payload, const SharedMemory* memory) {
  if (!events.hits().empty()) {
    if (!payload.is_empty())
      throw Refused(Refusal::MALFORMED, "the hits must be in the message or in frames, not in both");
    payload.append(share(std::move(*events.mutable_hits())));
  }
  auto taken = events_of(events, std::move(payload));
  if (!taken) throw Refused(Refusal::MALFORMED, "the events' ids, hit counts, columns and bytes do not agree");
  for (const WireEvent& event : *taken) {
    if (event.slot.size == 0) continue;
    if (memory == nullptr || !memory->holds(event.slot))
      throw Refused(Refusal::MALFORMED, "an event's slot is not an aligned part of the stream's shared memory");
    if (event.shape.bytes() > limits::kMessageBytes)
      throw Refused(Refusal::OVER_LIMIT,
                    fmt::format("an event is larger than the limit of {} MiB", limits::kMessageBytes >> 20));
  }
  return *std::move(taken);
}

}  // namespace sagitta::master
