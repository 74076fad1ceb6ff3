// Events and credits in the protocol's messages.
#pragma once

#include <optional>
#include <vector>

#include "common/event/flow_control.hpp"
#include "common/wire/payload.hpp"
#include "common/wire/shared_memory.hpp"
#include "proto/sagitta.pb.h"

namespace sagitta {

/// An event on its way. Its hits are in its slot if it has one, and else in `bytes`.
struct WireEvent {
  std::uint64_t id = 0;
  EventShape shape;
  Slot slot;
  SharedBytes bytes;

  /// The memory is its stream's, and is needed only with a slot.
  [[nodiscard]] SharedBytes hits_in(const SharedMemory* memory) const;
  /// The part of its slot that is for the result.
  [[nodiscard]] Slot room() const { return {slot.offset + shape.bytes(), slot.size - shape.bytes()}; }
};

void put(WireEvent event, proto::Events& events, Payload& payload);
/// Nothing if the lists and the payload do not agree. Whether a slot is within the memory is left to the caller.
std::optional<std::vector<WireEvent>> events_of(const proto::Events& events, Payload payload);

/// For any message with the two fields of a credit.
template <class Credit>
Load load_of(const Credit& credit) {
  return {credit.events(), credit.bytes()};
}

template <class Credit>
void put(const Load& load, Credit& credit) {
  credit.set_events(static_cast<std::uint32_t>(load.events));
  credit.set_bytes(load.bytes);
}

}  // namespace sagitta
