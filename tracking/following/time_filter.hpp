#pragma once

#include "tracking/config.hpp"
#include "tracking/fitting/flight.hpp"
#include "tracking/following/config.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// What a hit's time is held against: `time + per_depth * depth`, for a Residual's depth.
struct TimePrediction {
  Real time = 0.0F, per_depth = 0.0F;
  Real weight = 0.0F;  ///< 0 if there is nothing to compare

  [[nodiscard]] SAGITTA_INLINE TimePrediction of_lane(int lane) const {
    return {lane_of(time, lane), lane_of(per_depth, lane), lane_of(weight, lane)};
  }

  /// 0 for a hit without a time.
  [[nodiscard]] SAGITTA_INLINE Real miss(Real hit_time, Real depth) const {
    return select(is_measured(hit_time), (hit_time - time) - per_depth * depth, 0.0F);
  }
  [[nodiscard]] SAGITTA_INLINE Real chi2(Real hit_time, Real depth) const {
    return Real(square(miss(hit_time, depth))) * weight;
  }
};

/// A Kalman filter of a track's time at its first hit, and of its 1 / beta, since its mass is not known. The first
/// time that it meets only starts it, so no collision time is assumed.
class TimeFilter {
 public:
  TimeFilter() = default;

  SAGITTA_INLINE TimeFilter(const TrackState& state, Real q_over_pt2) : start_(state.at) {
    const Real range = slowness(TrackingConfig::kHeaviestMass, q_over_pt2, state.slope) - 1.0F;
    slowness_ = range * FollowingConfig::kUsualLagShare + 1.0F;
    var_slowness_ = square(range * FollowingConfig::kLagSpreadShare + FollowingConfig::kFlightError);
  }

  /// Moves on to the state's place, and predicts a hit there.
  SAGITTA_INLINE TimePrediction predict(const TrackState& state, Mask is_disc, Direction direction, Real var_hit) {
    flight_ = flight_length(start_, state.at, state.curvature(), state.slope, is_disc) * static_cast<float>(direction);
    const Real variance = var_time_ + flight_ * (covariance_ * 2.0F + flight_ * var_slowness_) + var_hit;
    return {time_ + slowness_ * flight_, slowness_ * sqrt(state.slope * state.slope + 1.0F),
            select(has_started_ & (var_hit > 0.0F), 1.0F / variance, 0.0F)};
  }

  /// With the latest prediction.
  SAGITTA_INLINE void update(const TimePrediction& prediction, Real hit_time, Real depth, Real var_hit, Mask take) {
    take &= is_measured(hit_time);
    const Mask starts = take & ~has_started_;
    const Real miss = select(take, prediction.miss(hit_time, depth), 0.0F);
    const Real weight = select(take, prediction.weight, 0.0F);
    const Real flight = select(take, flight_, 0.0F);
    const Real with_time = var_time_ + flight * covariance_;
    const Real with_slowness = covariance_ + flight * var_slowness_;
    time_ += select(starts, 1.0F, with_time * weight) * miss;
    slowness_ += Real(with_slowness * weight) * miss;
    var_time_ = select(starts, var_hit + flight * with_slowness, var_time_ - Real(with_time * weight) * with_time);
    covariance_ = select(starts, -with_slowness, covariance_ - Real(with_time * weight) * with_slowness);
    var_slowness_ -= Real(with_slowness * weight) * with_slowness;
    has_started_ |= take;
  }

 private:
  Point start_{0.0F, 0.0F, 0.0F};
  Real flight_ = 0.0F;
  Real time_ = 0.0F, slowness_ = 1.0F;
  Real var_time_ = 0.0F, covariance_ = 0.0F, var_slowness_ = 0.0F;
  Mask has_started_ = all_lanes_if(false);
};

/// What a hit adds to the score by having a time, before its chi2: unrelated ones are spread as the collisions are.
SAGITTA_INLINE Real time_score(const Tables& tables, const TimePrediction& prediction, Real hit_time) {
  const float spread = kSpeedOfLight * tables.beam.sigma_t;
  return select(is_measured(hit_time) & (prediction.weight > 0.0F),
                rough_log(prediction.weight * (spread * spread) + 1.0F) * 0.5F + 0.5F, 0.0F);
}

}  // namespace sagitta::tracking::SAGITTA_LANES
