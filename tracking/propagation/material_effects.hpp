// Multiple scattering and energy loss in a layer.
#pragma once

#include "common/detector/material.hpp"
#include "tracking/geometry/layer_crossing.hpp"
#include "tracking/propagation/config.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// Highland's variance of the scattering angle in one plane. `q_over_pt2` is the best guess at (q/pT)^2, and `material`
/// the radiation lengths along the transverse part of the path.
SAGITTA_INLINE Real scattering_variance(const ParticleHypothesis& particle, Real slope, Real q_over_pt2,
                                        Real material) {
  const Real secant2 = slope * slope + 1.0F;
  const Real per_p2 = q_over_pt2 / secant2;
  const Real path_per_beta2 = Real(material * sqrt(secant2)) * (per_p2 * (particle.mass * particle.mass) + 1.0F);
  const Real angle = rough_log(path_per_beta2) * (kHighlandGev * kHighlandPerLog) + kHighlandGev;
  return Real(square(angle)) * Real(path_per_beta2 * per_p2);
}

/// Scattering and mean energy loss in so many radiation lengths at normal incidence. They lie at the state, or else a
/// transverse path of `*lever` further out along the track.
SAGITTA_INLINE void cross_material(TrackState& state, const ParticleHypothesis& particle, const LayerCrossing& crossing,
                                   Real material, Real q_over_pt2, Direction direction, Mask crosses,
                                   const Real* lever = nullptr) {
  const Real variance =
      select(crosses, scattering_variance(particle, state.slope, q_over_pt2, material * crossing.obliquity), 0.0F);
  const Real secant2 = state.slope * state.slope + 1.0F;
  const Real q_by_dip = state.q_over_pt * state.slope;
  const Real var_phi = variance * secant2;
  state.cov(kPhi, kPhi) += var_phi;
  state.cov(kSlope, kSlope) += var_phi * secant2;
  state.cov(kSlope, kQOverPt) += var_phi * q_by_dip;
  state.cov(kQOverPt, kQOverPt) += Real(variance * q_by_dip) * q_by_dip;

  if (lever != nullptr) {
    const Real back = select(crosses, -*lever, 0.0F);
    const Real with_phi = back * var_phi;
    const Real with_slope = with_phi * secant2;
    state.cov(kLoc0, kPhi) += with_phi, state.cov(kLoc0, kLoc0) += with_phi * back;
    state.cov(kLoc1, kSlope) += with_slope, state.cov(kLoc1, kLoc1) += with_slope * back;
    state.cov(kLoc1, kQOverPt) += with_phi * q_by_dip;
  }

  const Real per_beta3 = q_over_pt2 / secant2 * (1.5F * particle.mass * particle.mass) + 1.0F;
  const Real lost =
      Real(Real(material * kLossPerRadiationLength) * crossing.obliquity) * Real(abs(state.q_over_pt) * per_beta3);
  const Real change =
      select(crosses, min(lost, PropagationConfig::kMaxEnergyLoss) * static_cast<float>(direction), 0.0F) *
      state.q_over_pt;
  state.q_over_pt += change;
  state.cov(kQOverPt, kQOverPt) += Real(square(change)) * PropagationConfig::kLossVariance;
}

}  // namespace sagitta::tracking::SAGITTA_LANES
