#include "common/wire/result_message.hpp"

#include <algorithm>

#include "common/system/printable.hpp"

namespace sagitta {
namespace {

/// Calls `visit(column, rows)` in the order of the packed lists. The tracks' hits follow them.
template <class Columns, class Visit>
void for_each_list(Columns& found, Visit visit) {
  const std::size_t tracks = found.track_count;
  visit(found.parameters, tracks), visit(found.covariance, tracks), visit(found.chi2, tracks);
  visit(found.ndf, tracks), visit(found.hit_counts, tracks), visit(found.vertex_ids, tracks);
  visit(found.vertex_integers, found.vertex_count), visit(found.vertex_numbers, found.vertex_count);
  visit(found.times, found.has_times ? tracks : 0);
  const std::size_t clusters = found.has_clusters ? found.cluster_count : 0;
  visit(found.cluster_modules, clusters), visit(found.cluster_local0, clusters), visit(found.cluster_local1, clusters);
  visit(found.cluster_x, clusters), visit(found.cluster_y, clusters), visit(found.cluster_z, clusters);
  visit(found.cluster_cells, clusters);
}

ResultColumns counts_of(const proto::Result& header) {
  ResultColumns found;
  found.track_count = header.tracks().packed().tracks();
  found.vertex_count = header.tracks().packed().vertices();
  found.cluster_count = header.tracks().clusters().count();
  found.has_times = header.tracks().has_times();
  found.has_clusters = header.tracks().has_clusters() && !header.tracks().decision_only();
  return found;
}

/// The lists have the size that the header tells.
ResultColumns view_of(const proto::Result& header, std::string_view bytes) {
  const char* lists = bytes.data();
  ResultColumns found = counts_of(header);
  for_each_list(found, [&]<class Value>(Column<Value>& column, std::size_t rows) {
    column = Column<Value>(lists);
    lists += rows * sizeof(Value);
  });
  found.track_hits = {reinterpret_cast<const std::int32_t*>(lists), header.tracks().packed().hits()};
  return found;
}

/// It has no branches, so that it is vectorised: a feeder checks every hit of every track.
bool names_only_hits_below(const ResultColumns& found, std::size_t hit_count) {
  std::uint32_t highest = 0;
  for (const std::int32_t hit : found.track_hits) highest = std::max(highest, static_cast<std::uint32_t>(hit));
  std::uint64_t counted = 0;
  for (std::size_t row = 0; row < found.track_count; ++row)
    counted += static_cast<std::uint32_t>(found.hit_counts[row]);
  return counted == found.track_hits.size() && (counted == 0 || highest < hit_count);
}

template <class Value>
void write_rows(const Column<Value>& column, std::size_t rows, void* to) {
  for (std::size_t row = 0; row < rows; ++row) {
    const Value value = column[row];
    std::memcpy(static_cast<char*>(to) + row * sizeof value, &value, sizeof value);
  }
}

template <class Value, class Number>
void put_column(const Column<Value>& column, std::size_t rows, google::protobuf::RepeatedField<Number>& list) {
  if (rows == 0) return;
  const auto size = static_cast<int>(rows * sizeof(Value) / sizeof(Number));
  list.Reserve(size);
  write_rows(column, rows, list.AddNAlreadyReserved(size));
}

}  // namespace

void put_header(const Answer& answer, proto::Result& header) {
  header.set_id(answer.id);
  if (const auto& error = answer.result.error()) return header.set_error(error->what());
  const ResultColumns& found = answer.result.columns();
  proto::Tracks& tracks = *header.mutable_tracks();
  if (found.has_clusters || found.cluster_count > 0) tracks.mutable_clusters()->set_count(found.cluster_count);
  tracks.set_has_times(found.has_times);
  if (found.track_count + found.vertex_count > 0 || found.has_clusters) {
    tracks.mutable_packed()->set_tracks(found.track_count);
    tracks.mutable_packed()->set_vertices(found.vertex_count);
    tracks.mutable_packed()->set_hits(found.track_hits.size());
  }
  tracks.set_fired_lines(found.fired);
  tracks.set_decision_only(!found.is_kept);
  tracks.set_hits_outside(found.hits_outside);
  tracks.set_hits_repeated(found.hits_repeated);
  tracks.set_hits_noisy(found.hits_noisy);
  tracks.set_saturated(found.saturated);
}

std::size_t packed_size(const proto::Result& header) {
  std::size_t size = header.tracks().packed().hits() * sizeof(std::int32_t);
  const ResultColumns counts = counts_of(header);
  for_each_list(counts,
                [&]<class Value>(const Column<Value>& /*column*/, std::size_t rows) { size += rows * sizeof(Value); });
  return size;
}

void pack(const ResultColumns& found, char* lists) {
  for_each_list(found, [&]<class Value>(const Column<Value>& column, std::size_t rows) {
    write_rows(column, rows, lists);
    lists += rows * sizeof(Value);
  });
  if (!found.track_hits.empty()) std::memcpy(lists, found.track_hits.data(), found.track_hits.size_bytes());
}

EventResult result_of(const proto::Result& header, SharedBytes lists, std::size_t hit_count) {
  constexpr const char* kMalformed = "the service's result is malformed";
  if (!header.has_tracks()) return EventResult(EventError(printable(header.error(), kLongestServiceMessage)));
  if (lists.view.size() != packed_size(header)) return EventResult(EventError(kMalformed));
  ResultColumns found = view_of(header, lists.view);
  if (found.cluster_count > hit_count ||
      !names_only_hits_below(found, found.has_clusters ? found.cluster_count : hit_count))
    return EventResult(EventError(kMalformed));
  const proto::Tracks& tracks = header.tracks();
  found.fired = tracks.fired_lines();
  found.is_kept = !tracks.decision_only();
  found.hits_outside = tracks.hits_outside();
  found.hits_repeated = tracks.hits_repeated();
  found.hits_noisy = tracks.hits_noisy();
  found.saturated = tracks.saturated();
  return {found, std::move(lists.owner)};
}

void put_inline(std::string_view lists, proto::Result& header) {
  if (!header.tracks().has_packed()) return;
  const ResultColumns found = view_of(header, lists);
  proto::Tracks& tracks = *header.mutable_tracks();
  tracks.clear_packed();
  put_column(found.parameters, found.track_count, *tracks.mutable_parameters());
  put_column(found.covariance, found.track_count, *tracks.mutable_covariance());
  put_column(found.chi2, found.track_count, *tracks.mutable_chi2());
  put_column(found.ndf, found.track_count, *tracks.mutable_ndf());
  put_column(found.hit_counts, found.track_count, *tracks.mutable_hit_counts());
  put_column(found.vertex_ids, found.track_count, *tracks.mutable_vertex_ids());
  tracks.mutable_hits()->Add(found.track_hits.begin(), found.track_hits.end());
  if (found.has_times) put_column(found.times, found.track_count, *tracks.mutable_times());
  if (found.has_clusters) {
    proto::Clusters& clusters = *tracks.mutable_clusters();
    const auto put = [&](const auto& column, auto* list) { put_column(column, found.cluster_count, *list); };
    put(found.cluster_modules, clusters.mutable_geometry_ids()), put(found.cluster_cells, clusters.mutable_cells());
    put(found.cluster_local0, clusters.mutable_local0()), put(found.cluster_local1, clusters.mutable_local1());
    put(found.cluster_x, clusters.mutable_x()), put(found.cluster_y, clusters.mutable_y());
    put(found.cluster_z, clusters.mutable_z());
  }
  if (found.vertex_count > 0) {
    put_column(found.vertex_integers, found.vertex_count, *tracks.mutable_vertices()->mutable_integers());
    put_column(found.vertex_numbers, found.vertex_count, *tracks.mutable_vertices()->mutable_numbers());
  }
}

}  // namespace sagitta
