// Between the protocol's messages and the program's own types.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "common/event/flow_control.hpp"
#include "common/event/reconstructor.hpp"
#include "proto/sagitta.pb.h"

namespace sagitta {

/// Writes the lists that describe the batch, and returns its bytes. The ids are the caller's to add.
std::string put(EventBatch batch, proto::Events& events);
/// Over the first `size` bytes of the buffer. Nothing if they, the lists and the ids do not agree.
std::optional<EventBatch> batch_of(const proto::Events& events, std::string buffer, std::size_t size);

void put(const Answer& answer, proto::Result& result);
/// A view of the message, which `owner` keeps alive. One that does not agree with itself or with the event's size
/// becomes an error.
EventResult result_of(const proto::Result& result, std::shared_ptr<const void> owner, std::size_t hit_count);

inline Load load_of(const proto::Credit& credit) { return {credit.events(), credit.bytes()}; }
void put(const Load& load, proto::Credit& credit);

}  // namespace sagitta
