// Which module a hit lies on, and which a track crosses.
#pragma once

#include "tracking/geometry/surface_kinds.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// The patch of each lane's layer that holds the point, or else the nearest.
SAGITTA_INLINE Int patch_at(const Tables& tables, const Records<PatchGrid>& grid, const Point& point, Mask is_disc) {
  const auto [first, second] = with_kind(tables, [&](auto kind) SAGITTA_LAMBDA { return kind.chart(point, is_disc); });
  const auto step = [](Real distance, Real per_unit, Int count)
                        SAGITTA_LAMBDA { return truncate(clamp(distance * per_unit, 0.0F, to_real(count - 1))); };
  const Int rows = grid[&PatchGrid::rows];
  return grid[&PatchGrid::first_patch] +
         step(first - grid[&PatchGrid::first_low], grid[&PatchGrid::columns_per_unit], grid[&PatchGrid::columns]) *
             rows +
         step(second - grid[&PatchGrid::second_low], grid[&PatchGrid::rows_per_unit], rows);
}

/// Calls `visit(from, to)` for each edge of the sensor's outline.
template <class Visit>
SAGITTA_INLINE void for_each_edge(const ModuleTables& modules, int sensor, Visit visit) {
  const LocalPoint* const corners = modules.corners + modules.sensors[sensor].first_corner;
  const int count = modules.sensors[sensor].corners;
  SAGITTA_KEEP_LOOP for (int corner = 0, before = count - 1; corner < count; before = corner++)
      visit(corners[before], corners[corner]);
}

SAGITTA_INLINE bool is_on_sensor(const ModuleTables& modules, int sensor, float u, float v) {
  if (const SensorShape& shape = modules.sensors[sensor]; shape.half_u > 0)
    return std::max(fabsf(v) - shape.high_v, fabsf(u) - (shape.half_u + shape.half_u_per_v * v)) < 0;
  // A ray from inside a polygon crosses an odd number of edges.
  bool is_inside = false;
  for_each_edge(modules, sensor, [&](const LocalPoint& from, const LocalPoint& to) {
    const bool is_left = (to[0] - from[0]) * (v - from[1]) > (to[1] - from[1]) * (u - from[0]);
    is_inside ^= ((from[1] > v) != (to[1] > v)) && (is_left == (to[1] > v));
  });
  return is_inside;
}

/// The square of a point's distance from a module.
SAGITTA_INLINE float distance2_from(const ModuleTables& modules, const ModuleFrame& frame, const Triple& point) {
  const Triple offset = minus(point, frame.centre);
  const float u = dot(offset, frame.u);
  const float v = dot(offset, frame.v);
  const float depth = dot(offset, frame.normal);
  if (is_on_sensor(modules, frame.sensor, u, v)) return depth * depth;
  float least = INFINITY;
  for_each_edge(modules, frame.sensor, [&](const LocalPoint& from, const LocalPoint& to) {
    const Triple edge{to[0] - from[0], to[1] - from[1], 0};
    const Triple own{u - from[0], v - from[1], depth};
    const float share = std::clamp(dot(own, edge) / std::max(dot(edge, edge), 1e-12F), 0.0F, 1.0F);
    const Triple apart{own[0] - share * edge[0], own[1] - share * edge[1], depth};
    least = std::min(least, dot(apart, apart));
  });
  return least;
}

/// The lanes whose tracks cross any module of a layer, and those that cross a live one.
struct ModuleCrossings {
  Mask any_module, live_module;
};

/// The tracks are on the layer's middle surface, and are taken as straight within its depth.
SAGITTA_INLINE ModuleCrossings modules_crossed(const Tables& tables, Int layer, const TrackState& state, Mask lanes) {
  if (none(lanes)) return {lanes, lanes};
  const ModuleTables& modules = tables.modules;
  const PerLane<int> patch(patch_at(tables, Records(modules.grids, layer), state.at,
                                    Records(tables.surfaces, layer)[&Surface::is_disc] != 0));
  constexpr int kDead = 1;
  constexpr int kLive = 2;
  PerLane<int> met(Int(0));
  for (const int lane : LanesOf(lanes)) {
    const Triple at{lane_of(state.at.x, lane), lane_of(state.at.y, lane), lane_of(state.at.z, lane)};
    const Triple heading{lane_of(state.cos_phi, lane), lane_of(state.sin_phi, lane), lane_of(state.slope, lane)};
    const int end = modules.patch_start[patch[lane] + 1];
    for (int place = modules.patch_start[patch[lane]]; place < end && met[lane] != kLive; ++place) {
      const ModuleFrame& frame = modules.frames[modules.patch_modules[place]];
      const Triple offset = minus(at, frame.centre);
      const float back = dot(offset, frame.normal) / dot(heading, frame.normal);
      if (is_on_sensor(modules, frame.sensor, dot(offset, frame.u) - back * dot(heading, frame.u),
                       dot(offset, frame.v) - back * dot(heading, frame.v)))
        met.of[lane] = frame.is_live != 0 ? kLive : kDead;
    }
  }
  return {load(met.of) != 0, load(met.of) == kLive};
}

}  // namespace sagitta::tracking::SAGITTA_LANES
