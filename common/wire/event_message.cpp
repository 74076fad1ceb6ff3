#include "common/wire/event_message.hpp"

namespace sagitta {

SharedBytes WireEvent::hits_in(const SharedMemory* memory) const {
  return slot.size > 0 ? memory->bytes(slot).part(0, shape.bytes()) : bytes;
}

void put(WireEvent event, proto::Events& events, Payload& payload) {
  events.add_ids(event.id);
  events.add_hit_counts(event.shape.hits);
  events.add_columns(event.shape.columns);
  events.add_slot_offsets(event.slot.offset);
  events.add_slot_sizes(event.slot.size);
  payload.append(std::move(event.bytes));
}

std::optional<std::vector<WireEvent>> events_of(const proto::Events& events, Payload payload) {
  const int count = events.ids_size();
  const bool has_columns = events.columns_size() > 0;
  const bool has_slots = events.slot_sizes_size() > 0;
  if (events.hit_counts_size() != count || (has_columns && events.columns_size() != count) ||
      (has_slots && events.slot_sizes_size() != count) || events.slot_offsets_size() != events.slot_sizes_size())
    return std::nullopt;
  std::vector<WireEvent> found;
  found.reserve(count);
  for (int index = 0; index < count; ++index) {
    const EventShape shape{events.hit_counts(index), has_columns ? events.columns(index) : kPositionColumns};
    const Slot slot = has_slots ? Slot{events.slot_offsets(index), events.slot_sizes(index)} : Slot{};
    auto bytes = payload.take(slot.size > 0 ? 0 : shape.bytes());
    if (!shape.is_valid() || !bytes || (slot.size > 0 && slot.size < shape.bytes())) return std::nullopt;
    found.push_back({events.ids(index), shape, slot, *std::move(bytes)});
  }
  return payload.is_empty() ? std::optional(std::move(found)) : std::nullopt;
}

}  // namespace sagitta
