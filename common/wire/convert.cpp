#include "common/wire/convert.hpp"

#include <algorithm>
#include <numeric>

#include "common/system/printable.hpp"

namespace sagitta {
namespace {

template <class Value, class Number>
constexpr std::size_t kNumbersIn = sizeof(Value) / sizeof(Number);  // NOLINT(bugprone-sizeof-expression): may be 1

template <class Value, class Number>
void put_column(const Column<Value>& column, std::size_t rows, google::protobuf::RepeatedField<Number>& list) {
  if (rows == 0) return;
  const auto size = static_cast<int>(rows * kNumbersIn<Value, Number>);
  list.Reserve(size);
  Number* next = list.AddNAlreadyReserved(size);
  for (std::size_t row = 0; row < rows; ++row, next += kNumbersIn<Value, Number>) {
    const Value value = column[row];
    std::memcpy(next, &value, sizeof value);
  }
}

/// False if the list has not so many rows.
template <class Value, class Number>
bool view_column(const google::protobuf::RepeatedField<Number>& list, std::size_t rows, Column<Value>& column) {
  column = Column<Value>(list.data());
  return static_cast<std::size_t>(list.size()) == rows * kNumbersIn<Value, Number>;
}

}  // namespace

std::string put(EventBatch batch, proto::Events& events) {
  events.mutable_hit_counts()->Add(batch.hit_counts().begin(), batch.hit_counts().end());
  const std::span<const ColumnSet> columns = batch.column_sets();
  events.mutable_columns()->Add(columns.begin(), columns.end());
  return std::move(batch).take_bytes();
}

std::optional<EventBatch> batch_of(const proto::Events& events, std::string buffer, std::size_t size) {
  if (events.ids_size() != events.hit_counts_size()) return std::nullopt;
  const auto all = [](const auto& list) { return std::span(list.data(), list.size()); };
  return EventBatch::of_bytes(std::move(buffer), size, all(events.hit_counts()), all(events.columns()));
}

void put(const Answer& answer, proto::Result& result) {
  result.set_id(answer.id);
  if (const auto& error = answer.result.error()) return result.set_error(error->what());
  const ResultColumns& found = answer.result.columns();
  proto::Tracks& tracks = *result.mutable_tracks();
  put_column(found.parameters, found.track_count, *tracks.mutable_parameters());
  put_column(found.covariance, found.track_count, *tracks.mutable_covariance());
  put_column(found.chi2, found.track_count, *tracks.mutable_chi2());
  put_column(found.ndf, found.track_count, *tracks.mutable_ndf());
  put_column(found.hit_counts, found.track_count, *tracks.mutable_hit_counts());
  put_column(found.vertex_ids, found.track_count, *tracks.mutable_vertex_ids());
  tracks.mutable_hits()->Add(found.track_hits.begin(), found.track_hits.end());
  if (found.vertex_count > 0) {
    put_column(found.vertex_integers, found.vertex_count, *tracks.mutable_vertices()->mutable_integers());
    put_column(found.vertex_numbers, found.vertex_count, *tracks.mutable_vertices()->mutable_numbers());
  }
  tracks.set_fired_lines(found.fired);
  tracks.set_decision_only(!found.is_kept);
  tracks.set_hits_outside(found.hits_outside);
  tracks.set_hits_repeated(found.hits_repeated);
  tracks.set_hits_noisy(found.hits_noisy);
  tracks.set_saturated(found.saturated);
}

EventResult result_of(const proto::Result& result, std::shared_ptr<const void> owner, std::size_t hit_count) {
  if (!result.has_tracks()) return EventResult(EventError(printable(result.error(), kLongestServiceMessage)));
  const proto::Tracks& tracks = result.tracks();
  ResultColumns found;
  found.track_count = tracks.chi2_size();
  found.vertex_count = tracks.vertices().numbers_size() / std::tuple_size_v<VertexNumbers>;
  found.track_hits = {tracks.hits().data(), static_cast<std::size_t>(tracks.hits_size())};
  const auto is_hit = [&](std::int32_t hit) { return hit >= 0 && static_cast<std::size_t>(hit) < hit_count; };
  const bool is_whole =
      view_column(tracks.parameters(), found.track_count, found.parameters) &&
      view_column(tracks.covariance(), found.track_count, found.covariance) &&
      view_column(tracks.chi2(), found.track_count, found.chi2) &&
      view_column(tracks.ndf(), found.track_count, found.ndf) &&
      view_column(tracks.hit_counts(), found.track_count, found.hit_counts) &&
      view_column(tracks.vertex_ids(), found.track_count, found.vertex_ids) &&
      view_column(tracks.vertices().integers(), found.vertex_count, found.vertex_integers) &&
      view_column(tracks.vertices().numbers(), found.vertex_count, found.vertex_numbers) &&
      std::ranges::all_of(found.track_hits, is_hit) &&
      std::ranges::none_of(tracks.hit_counts(), [](std::int32_t hits) { return hits < 0; }) &&
      std::accumulate(tracks.hit_counts().begin(), tracks.hit_counts().end(), std::int64_t{0}) == tracks.hits_size();
  if (!is_whole) return EventResult(EventError("the service's result is malformed"));
  found.fired = tracks.fired_lines();
  found.is_kept = !tracks.decision_only();
  found.hits_outside = tracks.hits_outside();
  found.hits_repeated = tracks.hits_repeated();
  found.hits_noisy = tracks.hits_noisy();
  found.saturated = tracks.saturated();
  return {found, std::move(owner)};
}

void put(const Load& load, proto::Credit& credit) {
  credit.set_events(static_cast<std::uint32_t>(load.events));
  credit.set_bytes(load.bytes);
}

}  // namespace sagitta
