// Between the protocol's messages and the program's own types.
#pragma once

#include <string>
#include <string_view>

#include "common/event/credit.hpp"
#include "common/event/event.hpp"
#include "proto/sagitta.pb.h"

namespace sagitta {

void append_event(std::uint64_t id, HitColumns hits, proto::Events& events);
/// Whether the lists and the bytes agree.
bool is_consistent(const proto::Events& events);
/// The bytes must be aligned as floats, and outlive the columns.
HitColumns columns_in(std::string_view bytes);

void put(const Answer& answer, proto::Result& result);
/// A result that does not agree with itself or with the event's size becomes an error.
Outcome outcome_of(const proto::Result& result, std::size_t hit_count);

inline Load load_of(const proto::Credit& credit) { return {credit.events(), credit.bytes()}; }
void put(const Load& load, proto::Credit& credit);

}  // namespace sagitta
