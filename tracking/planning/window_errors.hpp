// The error model of a doublet, for every kind of surface.
#pragma once

#include <algorithm>
#include <cmath>

#include "common/event/square.hpp"
#include "tracking/config.hpp"
#include "tracking/data/tables.hpp"
#include "tracking/seeding/config.hpp"

namespace sagitta::tracking {

/// Of a prompt track's distance from the middle of the beam.
inline float impact_variance(const BeamSpot& beam) {
  return square(beam.sigma_xy) + square(TrackingConfig::kHeavyFlavourImpact);
}

/// The layers of a middle hit and of the other hit of its doublets.
struct LayerPair {
  const Surface& middle;
  const Surface& other;
  float middle_radius, other_radius;  ///< or on planes the distance from the target
  float var_middle_projected;         ///< the middle hit's variance across the track, as it shows on the other layer

  /// The middle hit's error moves the votes of its two sides apart, so it counts twice in each. An impact parameter d
  /// shifts a vote's curvature by 2 d / (r1 r2), and two votes differ by that less the middle hit's own 2 d / r^2.
  void set_vote_errors(const BeamSpot& beam, LayerPairWindow& window) const {
    window.var_across = other.var_rphi + 2 * var_middle_projected;
    window.var_radial = other.var_r + 2 * middle.var_r;
    window.var_z = other.var_z + 2 * middle.var_z;
    window.var_curvature = 8 * impact_variance(beam) * square((1 / other_radius - 1 / middle_radius) / middle_radius);
  }

  /// The curvature that a straight prompt track can seem to have, because it misses the middle of the beam.
  [[nodiscard]] float apparent_curvature(const BeamSpot& beam) const {
    return TrackingConfig::kWindowSigmas * 2 * std::sqrt(impact_variance(beam)) / (other_radius * middle_radius);
  }
};

/// Leaves the window without a cut on time unless both layers measure it.
inline void set_time_window(const Surface& middle, const Surface& other, const Pass& pass, LayerPairWindow& window) {
  if (middle.var_time == 0 || other.var_time == 0) return;
  const float var_length = middle.var_r + middle.var_z + other.var_r + other.var_z;
  window.time_margin = TrackingConfig::kWindowSigmas * std::sqrt(middle.var_time + other.var_time + var_length);
  window.slowness2 = square(TrackingConfig::kHeaviestMass * pass.max_q_over_pt);
}

/// From the window's errors. `radius` is the furthest that either hit can lie from the beam.
inline DoubletTolerances tolerances_of(const LayerPairWindow& window, float radius) {
  const auto margin = [](float variance) { return TrackingConfig::kWindowSigmas * std::sqrt(variance); };
  const float curvature = window.max_curvature;
  const float per_scale = 1 / std::max(std::abs(window.curvature_scale), 1e-3F);
  const float sine = std::clamp(curvature * radius / 2, 1e-3F, TrackingConfig::kSteepestCrossing);
  return {.half_curvature =
              per_scale * (curvature + margin(curvature * curvature * window.var_field + window.var_curvature)) / 2,
          .kink = per_scale * margin(window.scattering),
          .across = per_scale * margin(window.var_across),
          .radial = per_scale * margin(window.var_radial) * curvature / 2,
          .slope = margin(SeedingConfig::kSlopeKinkShare * window.scattering + curvature * curvature * window.var_tilt),
          .slope_share = margin(SeedingConfig::kSlopeKinkShare * window.scattering) + std::asin(sine) / sine - 1,
          .z = margin(window.var_z),
          .z_per_slope = margin(window.var_radial)};
}

}  // namespace sagitta::tracking
