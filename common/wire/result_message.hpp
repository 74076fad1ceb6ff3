// A result travels as a short header and its packed lists: those of proto::Tracks, one after another.
#pragma once

#include "common/event/reconstructor.hpp"
#include "common/event/shared_bytes.hpp"
#include "proto/sagitta.pb.h"

namespace sagitta {

void put_header(const Answer& answer, proto::Result& header);
/// Of the lists that go with a header.
std::size_t packed_size(const proto::Result& header);
void pack(const ResultColumns& found, char* lists);

/// A view of the lists, which must be aligned. A result that does not agree with itself or with the event's size
/// becomes an error.
EventResult result_of(const proto::Result& header, SharedBytes lists, std::size_t hit_count);
/// Copies the lists into their header, for a client that takes no frames.
void put_inline(std::string_view lists, proto::Result& header);

}  // namespace sagitta
