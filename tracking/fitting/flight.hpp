// How long a particle takes from one place to another. Times are in mm of light.
#pragma once

#include "tracking/data/track_state.hpp"
#include "tracking/seeding/config.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// The length of the helix between two of its points. On a barrel only their transverse distance counts, and on a disc
/// only that along z, so that a strip's length does not.
SAGITTA_INLINE Real flight_length(const Point& from, const Point& to, Real curvature, Real slope, Mask is_disc) {
  const Real chord2 = square(to.x - from.x) + square(to.y - from.y);
  const Real across =
      sqrt(chord2) * arc_ratio(min(Real(square(curvature * 0.5F)) * chord2, SeedingConfig::kMaxArcSine2));
  return select(is_disc, abs(to.z - from.z) / max(abs(slope), 1e-3F), across) * sqrt(slope * slope + 1.0F);
}

/// 1 / beta.
SAGITTA_INLINE Real slowness(float mass, Real q_over_pt2, Real slope) {
  return sqrt(q_over_pt2 * (mass * mass) / (slope * slope + 1.0F) + 1.0F);
}

SAGITTA_INLINE Mask is_measured(Real time) { return abs(time) < INFINITY; }

}  // namespace sagitta::tracking::SAGITTA_LANES
