// The columns of the result tables, for the CSV files and Python's arrays alike.
// `for_each_cell` calls `visit(value, name...)`, where the parts of the name are to be joined with underscores.
#pragma once

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <string>
#include <string_view>

#include "common/event/hit_order.hpp"
#include "common/event/result_columns.hpp"

namespace sagitta {

template <class... Parts>
std::string column_name(Parts... parts) {
  return fmt::to_string(fmt::join(std::array{std::string_view(parts)...}, "_"));
}

template <bool kHasTimes>
struct TrackRowOf {
  std::int32_t track_id;
  Track track;

  template <class Visit>
  void for_each_cell(Visit visit) const {
    static constexpr std::array<std::string_view, kParameters> kNames{"d0", "phi", "q_over_pt", "z0", "eta"};
    static constexpr std::array kOrder{kQOverPt, kPhi, kEta, kD0, kZ0};
    visit(track_id, "track_id");
    visit(track.hit_count, "hits");
    visit(track.chi2, "chi2");
    visit(track.ndf, "ndf");
    visit(1 / std::abs(track.parameters[kQOverPt]), "pt");
    for (const Parameter one : kOrder) visit(track.parameters[one], kNames[one]);
    for (const Parameter one : kOrder) visit(std::sqrt(track.covariance[packed(one, one)]), "sigma", kNames[one]);
    for (auto row = kOrder.begin(); row != kOrder.end(); ++row) {
      for (auto column = row + 1; column != kOrder.end(); ++column)
        visit(track.covariance[packed(*row, *column)], "cov", kNames[*row], kNames[*column]);
    }
    visit(track.vertex, "vertex_id");
    if constexpr (kHasTimes) visit(track.time, "t"), visit(track.sigma_time, "sigma_t");
  }

  static std::size_t count(const ResultColumns& found) { return found.track_count; }

  template <class Visit>
  static void for_each(HitIds /*ids*/, const ResultColumns& found, Visit visit) {
    for (std::size_t row = 0; row < count(found); ++row)
      visit(TrackRowOf{static_cast<std::int32_t>(row + 1), found.track(row)});
  }
};

using TrackRow = TrackRowOf<false>;
using TimedTrackRow = TrackRowOf<true>;

struct ClusterRow {
  std::int64_t hit_id;
  std::uint64_t geometry_id;
  float local0, local1, x, y, z;
  std::int32_t cells;

  template <class Visit>
  void for_each_cell(Visit visit) const {
    visit(hit_id, "hit_id"), visit(geometry_id, "geometry_id"), visit(local0, "local0"), visit(local1, "local1");
    visit(x, "x"), visit(y, "y"), visit(z, "z"), visit(cells, "cells");
  }

  static std::size_t count(const ResultColumns& found) { return found.has_clusters ? found.cluster_count : 0; }

  template <class Visit>
  static void for_each(HitIds ids, const ResultColumns& found, Visit visit) {
    for (std::size_t row = 0; row < count(found); ++row) {
      visit(ClusterRow{ids[row], found.cluster_modules[row], found.cluster_local0[row], found.cluster_local1[row],
                       found.cluster_x[row], found.cluster_y[row], found.cluster_z[row], found.cluster_cells[row]});
    }
  }
};

struct VertexRow {
  std::int32_t vertex_id;
  Vertex vertex;

  template <class Visit>
  void for_each_cell(Visit visit) const {
    static constexpr std::array<std::string_view, 3> kAxes{"x", "y", "z"};
    visit(vertex_id, "vertex_id");
    visit(vertex.kind == Vertex::Kind::kPrimary ? "primary" : "displaced", "kind");
    for (int axis = 0; axis < 3; ++axis) visit(vertex.position[axis], kAxes[axis]);
    visit(vertex.tracks, "tracks");
    visit(vertex.chi2, "chi2");
    visit(vertex.ndf, "ndf");
    for (int axis = 0; axis < 3; ++axis) visit(std::sqrt(vertex.covariance[packed(axis, axis)]), "sigma", kAxes[axis]);
    for (int row = 0; row < 3; ++row) {
      for (int column = row + 1; column < 3; ++column)
        visit(vertex.covariance[packed(row, column)], "cov", kAxes[row], kAxes[column]);
    }
    visit(vertex.sum_pt2, "sum_pt2");
    visit(vertex.pt, "pt");
    visit(vertex.mass, "mass");
    visit(vertex.lambda_mass, "lambda_mass");
    visit(vertex.flight, "flight");
    visit(vertex.significance, "significance");
    visit(vertex.in_material, "in_material");
  }

  static std::size_t count(const ResultColumns& found) { return found.vertex_count; }

  template <class Visit>
  static void for_each(HitIds /*ids*/, const ResultColumns& found, Visit visit) {
    for (std::size_t row = 0; row < count(found); ++row)
      visit(VertexRow{static_cast<std::int32_t>(row + 1), found.vertex(row)});
  }
};

template <class Id>
struct AssignmentRowOf {
  Id hit_id;
  std::int32_t track_id;

  template <class Visit>
  void for_each_cell(Visit visit) const {
    visit(hit_id, "hit_id");
    visit(track_id, "track_id");
  }

  static std::size_t count(const ResultColumns& found) { return found.track_hits.size(); }

  template <class Visit>
  static void for_each(HitIds ids, const ResultColumns& found, Visit visit) {
    if (are_consecutive(ids)) {  // spares a cache miss for each hit
      found.for_each_hit([&, first = ids.values.front()](int hit, int track) {
        visit(AssignmentRowOf{static_cast<Id>(first + hit), track + 1});
      });
      return;
    }
    found.for_each_hit([&](int hit, int track) { visit(AssignmentRowOf{static_cast<Id>(ids[hit]), track + 1}); });
  }
};

using AssignmentRow = AssignmentRowOf<std::int64_t>;
/// For hits whose ids are unsigned.
using UnsignedAssignmentRow = AssignmentRowOf<std::uint64_t>;

}  // namespace sagitta
