// The state from which a Kalman filter starts.
#pragma once

#include "tracking/config.hpp"
#include "tracking/fitting/config.hpp"
#include "tracking/propagation/field_lookup.hpp"
#include "tracking/propagation/material_effects.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// Of the circle through three hits over a chord L. The curvature is k = 8 s / L^2 for a sagitta s, whose variance is
/// `sagitta_variances` times a hit's, and a kink at the middle hit adds 2 / L times its angle.
SAGITTA_INLINE Real curvature_variance(Real var_hit, float sagitta_variances, Real var_kink, Real per_chord2) {
  return (var_hit * per_chord2 * (8 * 8 * sagitta_variances) + var_kink * (2.0F * 2.0F)) * per_chord2;
}

/// A state at `hit` that heads along the circle of the given q/pT through `other`, which lies further on in
/// `direction`. Its variance of q/pT is the one given. The others are inflated, so that they carry no weight.
SAGITTA_INLINE TrackState start_at(const Job& job, Int hit, Int other, Direction direction, Real q_over_pt,
                                   Real var_q_over_pt) {
  const Workspace& work = job.work;
  const Point to = hit_at(work, other);
  TrackState state;
  state.at = hit_at(work, hit);
  state.q_over_pt = q_over_pt;
  const Real dx = to.x - state.at.x;
  const Real dy = to.y - state.at.y;
  const Real chord = max(sqrt(dx * dx + dy * dy), 1e-3F);
  const Real per_chord = static_cast<float>(direction) / chord;
  state.cos_phi = dx * per_chord;
  state.sin_phi = dy * per_chord;
  state.slope = (to.z - state.at.z) * per_chord;
  state.bend = job.tables.field.central_bend;
  if (job.tables.field.kind != FieldGrid::kUniform) {
    state.bend =
        field_rates(job.tables.field, state,
                    state.moved(chord * (static_cast<float>(direction) / 3), 0.0F, (to.z - state.at.z) * (1.0F / 3)))
            .bend;
  }
  const Real sine = clamp(state.curvature() * chord * (-0.5F * static_cast<float>(direction)),
                          -TrackingConfig::kSteepestCrossing, TrackingConfig::kSteepestCrossing);
  state.turn(sqrt(1.0F - sine * sine), sine);
  state.slope = state.slope / arc_ratio(sine * sine);

  const Records near_surface(job.tables.surfaces, gather(work.layer, hit));
  const LayerCrossing near(job.tables, state, near_surface);
  const LayerCrossing far(job.tables, state, Records(job.tables.surfaces, gather(work.layer, other)));
  const Real secant2 = state.slope * state.slope + 1.0F;
  const Real var_kink =
      scattering_variance(job.tables.particle, state.slope, square(q_over_pt), near_surface[&Surface::material]) *
      secant2;
  const Real per_chord2 = square(per_chord);
  SAGITTA_UNROLL for (Real& element : state.covariance) element = 0.0F;
  state.cov(kLoc0, kLoc0) = near.var_loc0 * FittingConfig::kStartInflation;
  state.cov(kLoc1, kLoc1) = near.var_loc1 * FittingConfig::kStartInflation;
  Real var_phi = (near.var_loc0 + far.var_loc0) * per_chord2 + var_kink;
  if (job.tables.field.kind == FieldGrid::kBox) {
    // The field at one point says little of a long chord.
    const Real turn = Real(chord * q_over_pt) * job.tables.field.central_bend;
    var_phi += select(chord > 2 * job.tables.field.longest_step,
                      Real(square(turn)) * FittingConfig::kLongChordTurnVariance, 0.0F);
  }
  state.cov(kPhi, kPhi) = min(var_phi * FittingConfig::kStartInflation + square(state.bend * chord) * var_q_over_pt,
                              max(var_phi * FittingConfig::kMinAngleInflation, FittingConfig::kLinearAngle2));
  state.cov(kSlope, kSlope) =
      ((near.var_loc1 + far.var_loc1) * per_chord2 + var_kink * secant2) * FittingConfig::kStartInflation;
  state.cov(kQOverPt, kQOverPt) = var_q_over_pt;
  return state;
}

}  // namespace sagitta::tracking::SAGITTA_LANES
