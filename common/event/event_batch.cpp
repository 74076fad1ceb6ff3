#include "common/event/event_batch.hpp"

#include <fmt/core.h>
#include <bit>
#include "common/event/errors.hpp"
#include "common/event/limits.hpp"
#include "common/event/uncached_copy.hpp"

namespace sagitta {
namespace {

constexpr std::size_t kBytesPerValue = 4;
static_assert(std::endian::native == std::endian::little, "hits travel as the host stores them");

}  // namespace

std::size_t EventShape::bytes() const { return std::size_t{hits} * std::popcount(columns) * kBytesPerValue; }

EventShape shape_of(const HitColumns& hits) {
  if (hits.size() == 0) return {0, hits.are_cells ? kRequiredCellColumns : kPositionColumns};
  ColumnSet columns = 0;
  for_each_column(hits, [&](HitColumn column, auto values) { columns |= values.empty() ? 0 : column; });
  return {static_cast<std::uint32_t>(hits.size()), columns};
}

void check_size(const HitColumns& hits) {
  if (const std::size_t limit = hits.are_cells ? limits::kCellsPerEvent : limits::kHitsPerEvent; hits.size() > limit)
    throw EventError(
        fmt::format("the event has {} {}; the limit is {}", hits.size(), hits.are_cells ? "cells" : "hits", limit));
}

void pack(const HitColumns& hits, char* bytes) {
  for_each_column(hits, [&](HitColumn /*column*/, auto values) {
    static_assert(sizeof values[0] == kBytesPerValue);
    copy_uncached(std::as_bytes(values), bytes);
    bytes += values.size_bytes();
  });
}

SharedBytes packed(const SharedHits& hits) {
  const char* const first =
      hits.are_cells ? reinterpret_cast<const char*>(hits.module.data()) : reinterpret_cast<const char*>(hits.x.data());
  std::size_t size = 0;
  bool is_one_run = true;
  for_each_column(hits, [&](HitColumn /*column*/, auto values) {
    is_one_run = is_one_run && (values.empty() || reinterpret_cast<const char*>(values.data()) == first + size);
    size += values.size_bytes();
  });
  if (is_one_run && hits.owner) return {{first, size}, hits.owner};
  WritableBytes copy = allocate_bytes(size);
  pack(hits, copy.data);
  return {copy.view, std::move(copy.owner)};
}

SharedHits unpacked(EventShape shape, SharedBytes bytes) {
  SharedHits hits{{.are_cells = (shape.columns & kChannelsColumn) != 0}, std::move(bytes.owner)};
  const char* next = bytes.view.data();
  for_each_column(hits, [&]<class Value>(HitColumn column, std::span<const Value>& values) {
    if ((shape.columns & column) == 0) return;
    values = {reinterpret_cast<const Value*>(next), shape.hits};
    next += values.size_bytes();
  });
  return hits;
}

}  // namespace sagitta
