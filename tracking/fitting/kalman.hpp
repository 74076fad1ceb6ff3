// The Kalman filter's update with a hit. Following and fitting use this one, on every device.
#pragma once

#include "tracking/geometry/layer_crossing.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// A hit less the prediction. `loc1` has the part that `loc0` explains taken out, so the two are independent.
struct Residual {
  Real loc0, loc1;
  Real depth;  ///< the transverse path from the state to the hit's own surface
};

/// The covariance S of a hit's residual, factorised so that no matrix need be inverted.
struct ResidualCovariance {
  Real var_loc0, var_loc1;
  Real weight_loc0, weight_loc1;  ///< the weights of a Residual's two parts
  Real loc1_by_loc0;

  /// `depth2` is the mean square of the hits' depth, over which the error of the direction acts.
  SAGITTA_INLINE ResidualCovariance(const TrackState& state, const LayerCrossing& crossing, Real depth2 = 0.0F)
      : ResidualCovariance((crossing.var_loc0 + state.cov(kLoc0, kLoc0)) + depth2 * state.cov(kPhi, kPhi),
                           crossing.cov_loc0_loc1 + state.cov(kLoc0, kLoc1),
                           (crossing.var_loc1 + state.cov(kLoc1, kLoc1)) + depth2 * state.cov(kSlope, kSlope)) {}

  SAGITTA_INLINE ResidualCovariance(Real first, Real mixed, Real second)
      : var_loc0(first), var_loc1(second), weight_loc0(1.0F / max(first, 1e-10F)) {
    loc1_by_loc0 = mixed * weight_loc0;
    weight_loc1 = 1.0F / max(second - loc1_by_loc0 * mixed, abs(second) * 1e-6F + 1e-10F);
  }
};

/// The part of a state and of S that gives any hit's residual and chi2.
struct Prediction {
  Point at;
  Real cos_phi, sin_phi, slope, curvature;
  Real per_slope;
  Real weight_loc0, weight_loc1, loc1_by_loc0;
  Int is_disc;

  SAGITTA_INLINE static Prediction of(const TrackState& state, const LayerCrossing& crossing,
                                      const ResidualCovariance& covariance) {
    return {state.at,
            state.cos_phi,
            state.sin_phi,
            state.slope,
            state.curvature(),
            crossing.per_slope,
            covariance.weight_loc0,
            covariance.weight_loc1,
            covariance.loc1_by_loc0,
            one_if(crossing.is_disc)};
  }

  /// That of one lane, in all of them.
  [[nodiscard]] SAGITTA_INLINE Prediction of_lane(int lane) const {
    const auto all = [lane](const auto& lanes) SAGITTA_LAMBDA { return lane_of(lanes, lane); };
    return {{all(at.x), all(at.y), all(at.z)},
            all(cos_phi),
            all(sin_phi),
            all(slope),
            all(curvature),
            all(per_slope),
            all(weight_loc0),
            all(weight_loc1),
            all(loc1_by_loc0),
            all(is_disc)};
  }

  [[nodiscard]] SAGITTA_INLINE Residual residual(const Point& hit) const {
    const Real dx = hit.x - at.x;
    const Real dy = hit.y - at.y;
    const Real dz = hit.z - at.z;
    const Real ahead = dx * cos_phi + dy * sin_phi;
    const Real depth = select(is_disc > 0, dz * per_slope, ahead);
    const Real loc0 = (dy * cos_phi - dx * sin_phi) - Real(curvature * depth) * (ahead - depth * 0.5F);
    return {loc0, (dz - slope * ahead) - loc1_by_loc0 * loc0, depth};
  }

  [[nodiscard]] SAGITTA_INLINE Real chi2(const Residual& r) const {
    return Real(square(r.loc0)) * weight_loc0 + Real(square(r.loc1)) * weight_loc1;
  }
};

/// The covariances of one of a state's parameters with the two coordinates that a hit measures.
struct WithMeasured {
  Real first, second;
};

/// Adds a hit in the lanes that take it. The others keep every bit. `with_measured(parameter)` gives a row of C H^T.
template <class Rows>
SAGITTA_INLINE void update(TrackState& state, const ResidualCovariance& covariance, const Residual& residual, Mask take,
                           Rows with_measured) {
  const Real weight_loc0 = select(take, covariance.weight_loc0, 0.0F);
  const Real weight_loc1 = select(take, covariance.weight_loc1, 0.0F);
  const Real loc1_by_loc0 = select(take, covariance.loc1_by_loc0, 0.0F);
  const Real loc0 = select(take, residual.loc0, 0.0F);
  const Real loc1 = select(take, residual.loc1, 0.0F);
  Real with_loc0[kParameters];
  Real with_loc1[kParameters];
  Real shift[kParameters];
  SAGITTA_UNROLL for (int row = 0; row < kParameters; ++row) {
    const auto [first, second] = with_measured(row);
    with_loc0[row] = first;
    with_loc1[row] = second - loc1_by_loc0 * first;
  }
  SAGITTA_UNROLL for (int row = 0; row < kParameters; ++row) {
    const Real gain_loc0 = with_loc0[row] * weight_loc0;
    const Real gain_loc1 = with_loc1[row] * weight_loc1;
    shift[row] = gain_loc0 * loc0 + gain_loc1 * loc1;
    SAGITTA_UNROLL for (int column = 0; column <= row; ++column) {
      state.cov(row, column) = (state.cov(row, column) - gain_loc0 * with_loc0[column]) - gain_loc1 * with_loc1[column];
    }
  }
  state.at = {state.at.x - shift[kLoc0] * state.sin_phi, state.at.y + shift[kLoc0] * state.cos_phi,
              state.at.z + shift[kLoc1]};
  const Real angle2 = square(shift[kPhi]);
  state.turn(polynomial(angle2, 1.0F, -0.5F, 1.0F / 24), shift[kPhi] * polynomial(angle2, 1.0F, -1.0F / 6));
  state.q_over_pt += shift[kQOverPt];
  state.slope += shift[kSlope];
}

/// For a residual in the track's own frame.
SAGITTA_INLINE void update(TrackState& state, const ResidualCovariance& covariance, const Residual& residual,
                           Mask take) {
  update(state, covariance, residual, take,
         [&](int row) SAGITTA_LAMBDA { return WithMeasured{state.cov(row, kLoc0), state.cov(row, kLoc1)}; });
}

}  // namespace sagitta::tracking::SAGITTA_LANES
