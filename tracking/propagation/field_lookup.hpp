// The field of a map at a point, by linear interpolation.
#pragma once

#include "tracking/data/track_state.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// What the field at a point does to a track with the state's direction.
struct FieldRates {
  Real bend;
  Real tilt;  ///< change of the dip angle per unit of transverse path and of q/pT
};

/// The node of a map before a coordinate, and the share of the way to the next.
struct BetweenNodes {
  Int node;
  Real share;

  SAGITTA_INLINE BetweenNodes(const FieldGrid& grid, int axis, Real coordinate) {
    const Real place =
        clamp((coordinate - grid.low[axis]) * grid.nodes_per_mm[axis], 0.0F, static_cast<float>(grid.nodes[axis] - 1));
    node = min(truncate(place), grid.nodes[axis] - 2);
    share = place - to_real(node);
  }

  [[nodiscard]] SAGITTA_INLINE Real blend(Real before, Real after) const { return before + (after - before) * share; }
};

SAGITTA_INLINE FieldRates axial_rates(const FieldGrid& grid, const TrackState& state, const Point& at) {
  const Real r = max(sqrt(at.radius2()), 1e-3F);
  const BetweenNodes column(grid, 0, r);
  const BetweenNodes row(grid, 2, at.z);
  const Int corner = row.node * grid.nodes[0] + column.node;
  const auto blend = [&](const float* values) SAGITTA_LAMBDA {
    const float* const next = values + grid.nodes[0];
    return row.blend(column.blend(gather(values, corner), gather(values + 1, corner)),
                     column.blend(gather(next, corner), gather(next + 1, corner)));
  };
  const Real radial = blend(grid.br) / r;
  return {(Real(radial * state.slope) * state.ahead(at.x, at.y) - blend(grid.bz)) * kCurvaturePerTesla,
          Real(radial * kCurvaturePerTesla) * state.left(at.x, at.y)};
}

/// Not inlined on the CPU: its many loads outweigh the call, and every filter would grow by them.
SAGITTA_OUT_OF_LINE void box_field(const FieldGrid& grid, const Point& at, Real (&field)[3]) {
  const BetweenNodes x(grid, 0, at.x);
  const BetweenNodes y(grid, 1, at.y);
  const BetweenNodes z(grid, 2, at.z);
  const int y_step = 3 * grid.nodes[2];
  const int x_step = y_step * grid.nodes[1];
  const Int corner = x.node * x_step + y.node * y_step + z.node * 3;
  const auto in_plane = [&](const float* values) SAGITTA_LAMBDA {
    return y.blend(z.blend(gather(values, corner), gather(values + 3, corner)),
                   z.blend(gather(values + y_step, corner), gather(values + y_step + 3, corner)));
  };
  SAGITTA_UNROLL for (int part = 0; part < 3; ++part) field[part] =
      x.blend(in_plane(grid.box + part), in_plane(grid.box + x_step + part));
}

SAGITTA_INLINE FieldRates field_rates(const FieldGrid& grid, const TrackState& state, const Point& at) {
  if (grid.kind == FieldGrid::kAxial) return axial_rates(grid, state, at);
  Real field[3];
  box_field(grid, Point(at), field);
  return {(state.slope * state.ahead(field[0], field[1]) - field[2]) * kCurvaturePerTesla,
          state.left(field[0], field[1]) * kCurvaturePerTesla};
}

}  // namespace sagitta::tracking::SAGITTA_LANES
