#include "common/event/result_columns.hpp"

#include <bit>
#include <cstddef>

namespace sagitta {
namespace {

struct VertexWords {
  VertexIntegers integers;
  VertexNumbers numbers;
};
static_assert(offsetof(Vertex, position) == offsetof(VertexWords, numbers));

template <class Value, class Row>
void view(Column<Value>& column, const std::vector<Row>& rows, std::size_t offset) {
  if (!rows.empty()) column = Column<Value>(reinterpret_cast<const std::byte*>(rows.data()) + offset, sizeof(Row));
}

template <class Columns, class Rows, class Visit>
void for_each_cluster_column(Columns& columns, Rows& clusters, Visit visit) {
  visit(columns.cluster_modules, clusters.geometry_id), visit(columns.cluster_cells, clusters.cells);
  visit(columns.cluster_local0, clusters.local0), visit(columns.cluster_local1, clusters.local1);
  visit(columns.cluster_x, clusters.x), visit(columns.cluster_y, clusters.y), visit(columns.cluster_z, clusters.z);
}

}  // namespace

ResultColumns::ResultColumns(const Reconstruction& found)
    : track_count(found.tracks.size()),
      track_hits(found.track_hits),
      vertex_count(found.vertices.size()),
      hits_outside(found.hits_outside),
      hits_repeated(found.hits_repeated),
      hits_noisy(found.hits_noisy),
      fired(found.fired),
      saturated(found.saturated),
      is_kept(found.is_kept),
      has_times(found.has_times),
      has_clusters(found.clusters.has_value()) {
  view(parameters, found.tracks, offsetof(Track, parameters));
  view(covariance, found.tracks, offsetof(Track, covariance));
  view(chi2, found.tracks, offsetof(Track, chi2));
  view(ndf, found.tracks, offsetof(Track, ndf));
  view(hit_counts, found.tracks, offsetof(Track, hit_count));
  view(vertex_ids, found.tracks, offsetof(Track, vertex));
  view(vertex_integers, found.vertices, offsetof(VertexWords, integers));
  view(vertex_numbers, found.vertices, offsetof(VertexWords, numbers));
  view(times, found.tracks, offsetof(Track, time));
  if (!found.clusters) return;
  cluster_count = found.clusters->cells.size();
  for_each_cluster_column(*this, *found.clusters, [](auto& column, const auto& values) { view(column, values, 0); });
}

HitColumns ResultColumns::hits_of(const HitColumns& event) const {
  if (!event.are_cells) return event;
  const std::size_t rows = has_clusters ? cluster_count : 0;
  return {cluster_x.first(rows), cluster_y.first(rows), cluster_z.first(rows)};
}

Vertex ResultColumns::vertex(std::size_t row) const {
  return std::bit_cast<Vertex>(VertexWords{vertex_integers[row], vertex_numbers[row]});
}

Reconstruction ResultColumns::rows() const {
  Reconstruction found{.track_hits = {track_hits.begin(), track_hits.end()},
                       .hits_outside = hits_outside,
                       .saturated = saturated,
                       .fired = fired,
                       .is_kept = is_kept,
                       .hits_repeated = hits_repeated,
                       .hits_noisy = hits_noisy,
                       .has_times = has_times};
  if (has_clusters) {
    for_each_cluster_column(*this, found.clusters.emplace(), [&](const auto& column, auto& values) {
      values.resize(cluster_count);
      for (std::size_t row = 0; row < cluster_count; ++row) values[row] = column[row];
    });
  }
  found.tracks.reserve(track_count);
  for (std::size_t row = 0; row < track_count; ++row) found.tracks.push_back(track(row));
  for (std::size_t row = 0; row < vertex_count; ++row) found.vertices.push_back(vertex(row));
  return found;
}

EventResult::EventResult(Outcome outcome) {
  if (auto* found = std::get_if<Reconstruction>(&outcome)) {
    rows_ = std::make_unique<Reconstruction>(std::move(*found));
    columns_ = *rows_;
  } else {
    error_ = std::get<EventError>(outcome);
  }
}

void EventResult::drop_tracks() {
  columns_.track_count = columns_.vertex_count = 0;
  columns_.track_hits = {};
  columns_.is_kept = columns_.has_clusters = false;
  owner_.reset();
  rows_.reset();
}

Outcome EventResult::take_outcome() && {
  if (error_) return *error_;
  return rows_ ? std::move(*rows_) : columns_.rows();
}

}  // namespace sagitta
