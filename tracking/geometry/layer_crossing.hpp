#pragma once

#include "tracking/config.hpp"
#include "tracking/geometry/surface_kinds.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// How a track meets a layer, and the covariance of a hit there in the track's frame.
struct LayerCrossing : Incidence {
  Real var_loc0, cov_loc0_loc1, var_loc1;

  SAGITTA_INLINE LayerCrossing(const Tables& tables, const TrackState& state, const Records<Surface>& surface) {
    is_disc = surface[&Surface::is_disc] != 0;
    const Real y = with_kind(tables, [&](auto kind) SAGITTA_LAMBDA { return kind.outward_y(state.at); });
    per_radius = 1.0F / sqrt(max(state.at.x * state.at.x + y * y, 1e-6F));
    cosine = state.ahead(state.at.x, y) * per_radius;
    sine = state.left(state.at.x, y) * per_radius;
    obliquity = 1.0F / max(abs(select(is_disc, state.slope, cosine)), TrackingConfig::kGrazingCosine);
    per_slope = select(state.slope < 0.0F, -obliquity, obliquity);
    const Real var_rphi = surface[&Surface::var_rphi];
    const Real var_r = surface[&Surface::var_r];
    const Real cosine2 = square(cosine);
    const Real sine2 = square(sine);
    var_loc0 = var_rphi * cosine2 + var_r * sine2;
    cov_loc0_loc1 = Real(state.slope * (var_rphi - var_r)) * Real(sine * cosine);
    var_loc1 = Real(square(state.slope)) * (var_r * cosine2 + var_rphi * sine2) + surface[&Surface::var_z];
    with_kind(tables,
              [&](auto kind) SAGITTA_LAMBDA { kind.add_stereo(surface, *this, state.slope, cov_loc0_loc1, var_loc1); });
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
