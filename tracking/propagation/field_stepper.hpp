// Steps through a field that is not uniform: a helix in the field along the step, with corrections for its change.
#pragma once

#include "common/event/limits.hpp"
#include "tracking/propagation/helix_stepper.hpp"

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
  const auto blend = [&](const float* values) __attribute__((always_inline)) {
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
  const auto in_plane = [&](const float* values) __attribute__((always_inline)) {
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

/// `step` is the way in the field of the step before; it is found anew in the field along it.
SAGITTA_INLINE Mask step_in_map(TrackState& state, const FieldGrid& field, const Target& target, Arc step) {
  const auto effect_after = [&](Real path) __attribute__((always_inline)) {
    TrackState there = state;
    const Real angle = state.curvature() * path;
    there.turn(1.0F - angle * angle * 0.5F, angle);
    return field_rates(field, there, state.moved(path, angle * path * 0.5F, state.slope * path));
  };
  // A long step feels the field at its two Gauss points, and swerves more where it is stronger. A dipole's field
  // changes quickly enough that every step is long.
  constexpr float kLongStep = 200;  // mm along z
  constexpr float kGauss = 0.288675F;
  const Mask is_long = target.is_plane ? step.exists : abs(state.slope * step.length) > kLongStep;
  FieldRates effect = effect_after(step.length * select(is_long, 0.5F - kGauss, 0.5F));
  Real sideways = 0.0F;
  Real lift = 0.0F;
  if (any(is_long)) {
    const FieldRates later = effect_after(step.length * (0.5F + kGauss));
    const Real lever = select(is_long, Real(square(step.length) * (kGauss / 2)) * state.q_over_pt, 0.0F);
    sideways = (effect.bend - later.bend) * lever;
    lift = (effect.tilt - later.tilt) * Real(lever * (state.slope * state.slope + 1.0F));
    effect = {select(is_long, (effect.bend + later.bend) * 0.5F, effect.bend),
              select(is_long, (effect.tilt + later.tilt) * 0.5F, effect.tilt)};
  }
  const Real half_tilt = select(step.exists, effect.tilt * state.q_over_pt * step.length * 0.5F, 0.0F);
  const auto tilt = [&]() __attribute__((always_inline)) {
    state.q_over_pt += Real(half_tilt * state.slope) * state.q_over_pt;
    state.slope += half_tilt * (state.slope * state.slope + 1.0F);
  };
  state.bend = select(step.exists, effect.bend, state.bend);
  tilt();
  step = arc_to(state, target).only(step.exists);
  transport(state, step);
  state.at = state.moved(0.0F, sideways, lift);
  tilt();
  return step.exists;
}

/// Takes the moving lanes along `arc` to the target, and returns those that got there.
SAGITTA_INLINE Mask advance(TrackState& state, const FieldGrid& field, const Target& target, Arc arc, Mask moving) {
  if (field.kind == FieldGrid::kUniform) {
    transport(state, arc.only(moving));
    return moving & arc.exists;
  }
  // The way to a plane is cut into equal steps. Each lane has its own number of them.
  Int steps_left = 1;
  if (target.is_plane)
    steps_left = truncate(clamp(abs(target.across - state.at.x) / field.longest_step, 0.0F, limits::kLength)) + 1;
  Mask going = moving;
  do {
    Target next = target;
    if (target.is_plane) {
      next.across = select(steps_left == 1, target.across,
                           state.at.x + (target.across - state.at.x) / to_real(max(steps_left, 1)));
      arc = arc_to(state, next);
    }
    moving &= step_in_map(state, field, next, arc.only(going)) | ~going;
    steps_left = steps_left - 1;
    going = moving & (steps_left > 0);
  } while (any(going));
  return moving;
}

SAGITTA_INLINE Mask go_to_plane(TrackState& state, const Tables& tables, Real x) {
  const Target plane = Target::layer_at(tables, x, all_lanes_if(false));
  return advance(state, tables.field, plane, arc_to(state, plane), all_lanes_if(true));
}

/// Takes the state from its innermost hit to its closest approach to a line along z near the beam spot, and returns
/// the lanes that got there.
SAGITTA_INLINE Mask go_back_to(TrackState& state, const Tables& tables, Real x, Real y) {
  const Mask arrives = tables.field.kind == FieldGrid::kBox ? go_to_plane(state, tables, 0.0F) : all_lanes_if(true);
  const Arc arc = arc_to_line(state, x, y).only(arrives);
  transport(state, arc);
  return arc.exists;
}

}  // namespace sagitta::tracking::SAGITTA_LANES
