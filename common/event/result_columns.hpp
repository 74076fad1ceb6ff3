// Results as columns, which the wire carries and sinks read. They are views: of a device's Reconstruction, or of the
// message that brought them.
#pragma once

#include <array>
#include <cstring>
#include <memory>
#include <optional>
#include <span>

#include <cmath>
#include <tuple>
#include "common/event/event.hpp"

namespace sagitta {

/// Values at even distances in memory, which need not be aligned.
template <class Value>
class Column {
 public:
  Column() = default;
  explicit Column(const void* first, std::size_t stride = sizeof(Value))
      : first_(static_cast<const std::byte*>(first)), stride_(stride) {}

  Value operator[](std::size_t row) const {
    Value value;
    std::memcpy(&value, first_ + row * stride_, sizeof value);
    return value;
  }

  /// For a column without gaps, which is aligned.
  [[nodiscard]] std::span<const Value> first(std::size_t rows) const {
    return {reinterpret_cast<const Value*>(first_), rows};
  }

 private:
  const std::byte* first_ = nullptr;
  std::size_t stride_ = 0;
};

/// The members of a Vertex, in their order.
using VertexIntegers = std::array<std::int32_t, 4>;
using VertexNumbers = std::array<float, 16>;

/// One event's result. Reconstruction, Track and Vertex tell what the members mean.
struct ResultColumns {
  ResultColumns() = default;
  ResultColumns(const Reconstruction& found);  // NOLINT(google-explicit-constructor): as a string_view of a string

  std::size_t track_count = 0;
  Column<std::array<float, kParameters>> parameters;
  Column<std::array<float, kCovarianceSize>> covariance;
  Column<float> chi2;
  Column<std::int32_t> ndf, hit_counts, vertex_ids;
  Column<std::array<float, 2>> times;  ///< with their errors; only if it `has_times`
  std::span<const std::int32_t> track_hits;

  std::size_t vertex_count = 0;
  Column<VertexIntegers> vertex_integers;
  Column<VertexNumbers> vertex_numbers;

  std::size_t cluster_count = 0;  ///< it stays when the clusters are dropped
  Column<std::uint64_t> cluster_modules;
  Column<float> cluster_local0, cluster_local1, cluster_x, cluster_y, cluster_z;
  Column<std::int32_t> cluster_cells;

  std::int32_t hits_outside = 0, hits_repeated = 0, hits_noisy = 0;
  FiredLines fired = 0;
  bool saturated = false;
  bool is_kept = true;
  bool has_times = false;
  bool has_clusters = false;

  [[nodiscard]] Track track(std::size_t row) const {
    Track made{.chi2 = chi2[row], .ndf = ndf[row], .hit_count = hit_counts[row], .vertex = vertex_ids[row]};
    std::ranges::copy(parameters[row], made.parameters);
    std::ranges::copy(covariance[row], made.covariance);
    std::tie(made.time, made.sigma_time) = std::tuple_cat(has_times ? times[row] : std::array{NAN, NAN});
    return made;
  }
  [[nodiscard]] Vertex vertex(std::size_t row) const;
  /// The hits that the tracks name: the event's own, or the clusters of its cells.
  [[nodiscard]] HitColumns hits_of(const HitColumns& event) const;
  [[nodiscard]] std::size_t hit_count(HitIds ids) const { return ids.values.size() + cluster_count; }
  /// A copy.
  [[nodiscard]] Reconstruction rows() const;

  /// Calls `visit(hit, track)` with their positions, for each hit of each track.
  template <class Visit>
  void for_each_hit(Visit visit) const {
    auto hit = track_hits.begin();
    for (std::size_t row = 0; row < track_count; ++row) {
      for (const auto end = hit + hit_counts[row]; hit != end; ++hit) visit(*hit, static_cast<int>(row));
    }
  }
};

/// An event's error, or its columns with what keeps them alive.
class EventResult {
 public:
  explicit EventResult(Outcome outcome);
  EventResult(const ResultColumns& columns, std::shared_ptr<const void> owner)
      : columns_(columns), owner_(std::move(owner)) {}

  [[nodiscard]] const std::optional<EventError>& error() const { return error_; }
  [[nodiscard]] const ResultColumns& columns() const { return columns_; }
  /// Leaves only the decision and the counts of hits.
  void drop_tracks();
  /// It copies only what came in a message.
  [[nodiscard]] Outcome take_outcome() &&;

 private:
  std::optional<EventError> error_;
  ResultColumns columns_;
  std::shared_ptr<const void> owner_;
  std::unique_ptr<Reconstruction> rows_;  ///< the owner, for the result of a device
};

}  // namespace sagitta
