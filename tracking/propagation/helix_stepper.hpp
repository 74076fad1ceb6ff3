// One step along a helix.
#pragma once

#include "tracking/geometry/helix_intersection.hpp"
#include "tracking/propagation/helix_jacobian.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// Moves the state and its covariance along the arc.
SAGITTA_INLINE void transport(TrackState& state, const Arc& arc) {
  const Real k = state.curvature();
  const ArcShape shape(arc, k);
  const Real sideways = k * shape.lever;
  const Real sine = k * shape.ahead;
  const Real cosine = 1.0F - k * sideways;
  state.at = state.moved(shape.ahead, sideways, state.slope * arc.length);
  state.turn(cosine, sine);

  const HelixJacobian<Real, float> jacobian(k, state.bend, state.slope, arc.length, shape.ahead, shape.lever);
  Real half[kParameters][kParameters];
  SAGITTA_UNROLL for (int column = 0; column < kParameters; ++column) {
    SAGITTA_UNROLL for (int row = 0; row < kParameters; ++row) half[column][row] = state.cov(row, column);
    jacobian.apply(half[column]);
  }
  SAGITTA_UNROLL for (int row = 0; row < kParameters; ++row) {
    Real whole[kParameters];
    SAGITTA_UNROLL for (int column = 0; column < kParameters; ++column) whole[column] = half[column][row];
    jacobian.apply(whole);
    SAGITTA_UNROLL for (int column = 0; column <= row; ++column) state.cov(row, column) = whole[column];
  }
}

}  // namespace sagitta::tracking::SAGITTA_LANES
