#include "common/event/event_batch.hpp"

#include <algorithm>
#include <bit>

namespace sagitta {
namespace {

constexpr std::size_t kBytesPerValue = 4;
/// For a message's header after the hits, which would otherwise move them all.
constexpr std::size_t kSpareBytes = 256;
static_assert(std::endian::native == std::endian::little, "hits travel as the host stores them");

}  // namespace

ColumnSet columns_of(const HitColumns& hits) {
  if (hits.size() == 0) return kPositionColumns;
  ColumnSet columns = 0;
  for_each_column(hits, [&](HitColumn column, auto values) { columns |= values.empty() ? 0 : column; });
  return columns;
}

std::size_t bytes_of(const HitColumns& hits) { return hits.size() * std::popcount(columns_of(hits)) * kBytesPerValue; }

std::optional<EventBatch> EventBatch::of_bytes(std::string buffer, std::size_t size,
                                               std::span<const std::uint32_t> hit_counts,
                                               std::span<const ColumnSet> column_sets) {
  if (size > buffer.size() || (!column_sets.empty() && column_sets.size() != hit_counts.size())) return std::nullopt;
  EventBatch batch;
  for (std::size_t event = 0; event < hit_counts.size() && batch.bytes() <= size; ++event) {
    const ColumnSet columns = column_sets.empty() ? kPositionColumns : column_sets[event];
    if ((columns & kRequiredColumns) != kRequiredColumns || columns > kAllColumns) return std::nullopt;
    batch.note_event(hit_counts[event], columns);
  }
  if (batch.bytes() != size) return std::nullopt;
  batch.buffer_ = std::make_shared<std::string>(std::move(buffer));
  return batch;
}

void EventBatch::add(const HitColumns& hits) {
  if (!buffer_) buffer_ = std::make_shared<std::string>();
  note_event(static_cast<std::uint32_t>(hits.size()), columns_of(hits));
  if (buffer_->capacity() < bytes() + kSpareBytes) buffer_->reserve(bytes() + kSpareBytes);
  for_each_column(hits, [&](HitColumn /*column*/, auto values) {
    static_assert(sizeof values[0] == kBytesPerValue);
    buffer_->append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  });
}

void EventBatch::note_event(std::uint32_t hits, ColumnSet columns) {
  hit_counts_.push_back(hits);
  column_sets_.push_back(columns);
  offsets_.push_back(bytes() + std::size_t{hits} * std::popcount(columns) * kBytesPerValue);
}

SharedHits EventBatch::operator[](std::size_t event) const {
  SharedHits hits{{}, buffer_};
  const char* next = buffer_->data() + offsets_[event];
  for_each_column(hits, [&]<class Value>(HitColumn column, std::span<const Value>& values) {
    if ((column_sets_[event] & column) == 0) return;
    values = {reinterpret_cast<const Value*>(next), hit_counts_[event]};
    next += values.size_bytes();
  });
  return hits;
}

std::span<const ColumnSet> EventBatch::column_sets() const {
  if (std::ranges::all_of(column_sets_, [](ColumnSet columns) { return columns == kPositionColumns; })) return {};
  return column_sets_;
}

std::string EventBatch::take_bytes() && { return buffer_ ? std::move(*buffer_) : std::string(); }

}  // namespace sagitta
