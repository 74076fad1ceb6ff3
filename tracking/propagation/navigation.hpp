// Takes tracks to a layer, and tells whether they meet it.
#pragma once

#include "common/event/limits.hpp"
#include "tracking/fitting/kalman.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

SAGITTA_INLINE Real inset_within(Real value, Real low, Real high) { return min(value - low, high - value); }

/// How far inside the edges of a disc or a plane a place on it lies; negative outside.
SAGITTA_INLINE Real inset_across(const Tables& tables, const Records<Surface>& surface, Real first, Real second) {
  const Real inset =
      inset_within(sqrt(first * first + second * second), surface[&Surface::low], surface[&Surface::high]);
  if (!tables.has_outlines) return inset;
  return min(inset, min(inset_within(first, surface[&Surface::first_low], surface[&Surface::first_high]),
                        inset_within(second, surface[&Surface::second_low], surface[&Surface::second_high])));
}

/// The same for the end of an arc to a barrel or a disc.
SAGITTA_INLINE Real inset_at_end(const Tables& tables, const Records<Surface>& surface, Mask is_disc,
                                 const TrackState& state, const Arc& arc) {
  const Real on_barrel =
      inset_within(state.at.z + state.slope * arc.length, surface[&Surface::low], surface[&Surface::high]);
  if (none(is_disc)) return on_barrel;
  const Point end = end_of(state, arc);
  const Mask is_before_beam = end.x * state.at.x + end.y * state.at.y > 0.0F;
  return select(is_disc, select(is_before_beam, inset_across(tables, surface, end.x, end.y), -limits::kLength),
                on_barrel);
}

struct Arrival {
  Mask lanes;
  Real inset;
};

/// Moves those of the lanes that meet their layer within `margin` of its edges.
SAGITTA_INLINE Arrival go_to_layer(TrackState& state, const Tables& tables, const Records<Surface>& surface,
                                   Direction direction, Real margin, Mask lanes) {
  const Mask is_disc = surface[&Surface::is_disc] != 0;
  const Target target = Target::layer_at(tables, surface[&Surface::position], is_disc);
  const Arc arc = arc_to(state, target);
  Real inset = 0.0F;
  if (!tables.has_walls) {
    inset = inset_at_end(tables, surface, is_disc, state, arc);
    lanes &= arc.exists & (arc.length * static_cast<float>(direction) > -surface[&Surface::behind]) & (inset > -margin);
    if (none(lanes)) return {lanes, inset};
  }
  lanes = advance(state, tables.field, target, arc, lanes);
  // A magnet may lie on the way to a plane, so only the step itself tells where it ends.
  if (tables.has_walls) inset = inset_across(tables, surface, state.at.y, state.at.z);
  return {lanes & (inset > -margin), inset};
}

}  // namespace sagitta::tracking::SAGITTA_LANES
