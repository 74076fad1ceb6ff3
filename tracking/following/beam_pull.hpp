#pragma once

#include "tracking/config.hpp"
#include "tracking/fitting/kalman.hpp"
#include "tracking/following/config.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// On the innermost barrel a soft track often has several hits to choose from, and no layer follows that could tell
/// them apart. But most tracks come from the beam. This chi2 of a hit's loc0 helps to choose, and enters no score or
/// fit.
struct BeamPull {
  Real miss = 0.0F;     ///< of the beam, if the hit is where it is predicted
  Real by_loc0 = 0.0F;  ///< how a residual changes that
  Real weight = 0.0F;

  /// `var_kink` is that of the layer itself.
  SAGITTA_INLINE static BeamPull of(const BeamSpot& beam, const TrackState& state, const ResidualCovariance& covariance,
                                    Real var_kink) {
    const Real ahead = state.ahead(beam.x - state.at.x, beam.y - state.at.y);
    const Real left = state.left(beam.x - state.at.x, beam.y - state.at.y);
    const Real by_q = Real(square(ahead)) * Real(state.bend * 0.5F);
    const auto with_impact = [&](int row) SAGITTA_LAMBDA {
      return state.cov(row, kLoc0) + ahead * state.cov(row, kPhi) + by_q * state.cov(row, kQOverPt);
    };
    const Real gain = with_impact(kLoc0) * covariance.weight_loc0;
    const Real variance = (with_impact(kLoc0) - gain * with_impact(kLoc0)) +
                          ahead * (with_impact(kPhi) + ahead * var_kink) + by_q * with_impact(kQOverPt);
    return {left - (ahead * ahead + left * left) * Real(state.curvature() * 0.5F), gain,
            1.0F / (max(variance, 0.0F) + (beam.sigma_xy * beam.sigma_xy + 1e-6F))};
  }

  [[nodiscard]] SAGITTA_INLINE BeamPull of_lane(int lane) const {
    return {lane_of(miss, lane), lane_of(by_loc0, lane), lane_of(weight, lane)};
  }

  [[nodiscard]] SAGITTA_INLINE Real chi2(const Residual& residual) const {
    return min(Real(square(miss - by_loc0 * residual.loc0)) * weight, FollowingConfig::kMaxBeamPullChi2);
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
