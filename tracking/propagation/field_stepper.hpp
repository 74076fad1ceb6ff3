// Steps through a field that is not uniform: a helix in the field along the step, with corrections for its change.
#pragma once

#include "common/event/limits.hpp"
#include "tracking/geometry/surface_kinds.hpp"
#include "tracking/propagation/config.hpp"
#include "tracking/propagation/field_lookup.hpp"
#include "tracking/propagation/helix_stepper.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// `step` is the arc in the field of the step before. It is computed again in the field along it.
SAGITTA_INLINE Mask step_in_map(TrackState& state, const Tables& tables, const Target& target, Arc step) {
  const FieldGrid& field = tables.field;
  const auto effect_after = [&](Real path) SAGITTA_LAMBDA {
    TrackState there = state;
    const Real angle = state.curvature() * path;
    there.turn(1.0F - angle * angle * 0.5F, angle);
    return field_rates(field, there, state.moved(path, angle * path * 0.5F, state.slope * path));
  };
  // A long step reads the field at its two Gauss points, whose difference moves the end sideways. A dipole's field
  // changes so quickly that every step is long.
  constexpr float kGauss = 0.288675F;  // 1 / sqrt(12)
  const Mask is_long = field.is_dipole ? step.exists : abs(state.slope * step.length) > PropagationConfig::kLongStep;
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
  const auto tilt = [&]() SAGITTA_LAMBDA {
    state.q_over_pt += Real(half_tilt * state.slope) * state.q_over_pt;
    state.slope += half_tilt * (state.slope * state.slope + 1.0F);
  };
  state.bend = select(step.exists, effect.bend, state.bend);
  tilt();
  step = arc_to(tables, state, target).only(step.exists);
  transport(state, step);
  state.at = state.moved(0.0F, sideways, lift);
  tilt();
  return step.exists;
}

/// Takes the moving lanes along `arc` to the target, and returns those that got there.
SAGITTA_INLINE Mask advance(TrackState& state, const Tables& tables, const Target& target, Arc arc, Mask moving) {
  const FieldGrid& field = tables.field;
  if (field.kind == FieldGrid::kUniform) {
    transport(state, arc.only(moving));
    return moving & arc.exists;
  }
  // The way through a dipole is cut into equal steps. Each lane has its own number of them.
  Int steps_left = 1;
  if (field.is_dipole)
    steps_left = truncate(clamp(abs(target.level - state.at.x) / field.longest_step, 0.0F, limits::kLength)) + 1;
  Mask going = moving;
  do {
    Target next = target;
    if (field.is_dipole) {
      next.level =
          select(steps_left == 1, target.level, state.at.x + (target.level - state.at.x) / to_real(max(steps_left, 1)));
      arc = arc_to_plane(state, next.level);
    }
    moving &= step_in_map(state, tables, next, arc.only(going)) | ~going;
    steps_left = steps_left - 1;
    going = moving & (steps_left > 0);
  } while (any(going));
  return moving;
}

SAGITTA_INLINE Mask go_to(TrackState& state, const Tables& tables, const Target& target, Mask moving) {
  return advance(state, tables, target, arc_to(tables, state, target), moving);
}

/// Behind a target.
SAGITTA_INLINE Mask go_to_plane(TrackState& state, const Tables& tables, Real x) {
  return advance(state, tables, {x, x, all_lanes_if(false)}, arc_to_plane(state, x), all_lanes_if(true));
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
