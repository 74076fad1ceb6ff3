// A seed's first estimate of q/pT.
#pragma once

#include "tracking/fitting/config.hpp"
#include "tracking/fitting/filter_start.hpp"
#include "tracking/following/config.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

struct SeedMomentum {
  Real q_over_pt, variance;
  Mask is_in_range;
};

/// Before or behind a dipole a curvature may say little or nothing, and then any momentum of the pass is as likely.
SAGITTA_INLINE SeedMomentum momentum_in_dipole(const Pass& pass, Real curvature, Real var_curvature, Real bend) {
  const float prior = 2 * pass.max_q_over_pt * pass.max_q_over_pt;
  const Real gain = prior / (Real(square(bend)) * prior + (var_curvature + 1e-20F));
  const Real q_over_pt = clamp(Real(curvature * bend) * gain, -FollowingConfig::kMaxSeedSoftness * pass.max_q_over_pt,
                               FollowingConfig::kMaxSeedSoftness * pass.max_q_over_pt);
  return {q_over_pt, var_curvature * gain + Real(square(q_over_pt)) * FollowingConfig::kDipoleBendVariance,
          all_lanes_if(true)};
}

/// The circle through three points, as q/pT in the field between them.
SAGITTA_INLINE SeedMomentum momentum_of_circle(const Tables& tables, const Pass& pass, const Point& inner,
                                               const Point& middle, const Point& outer, Real var_curvature) {
  if (!tables.has_field) return {pass.max_q_over_pt, 0.0F, all_lanes_if(true)};
  const Point first{middle.x - inner.x, middle.y - inner.y, 0.0F};
  const Point second{outer.x - middle.x, outer.y - middle.y, 0.0F};
  const Point both{outer.x - inner.x, outer.y - inner.y, 0.0F};
  const Real per_chord = 1.0F / max(sqrt(second.radius2()), 1e-3F);
  const Real curvature = (first.x * second.y - first.y * second.x) * Real(per_chord * 2.0F) /
                         sqrt(max(first.radius2() * both.radius2(), 1e-6F));
  Real bend = tables.field.central_bend;
  if (tables.field.kind != FieldGrid::kUniform) {
    TrackState heading;
    heading.cos_phi = second.x * per_chord;
    heading.sin_phi = second.y * per_chord;
    heading.slope = (outer.z - middle.z) * per_chord;
    // The circle's curvature is the field's mean over the points' triangle: at its centroid, or in a dipole at three
    // points.
    const int places = tables.field.is_dipole ? 3 : 1;
    bend = 0.0F;
    for (int place = 0; place < places; ++place) {
      const auto weight = [&](int corner) { return places == 1 ? 1.0F / 3 : corner == place ? 2.0F / 3 : 1.0F / 6; };
      const auto mean = [&](Real Point::* part) SAGITTA_LAMBDA {
        return inner.*part * weight(0) + (middle.*part * weight(1) + outer.*part * weight(2));
      };
      bend += field_rates(tables.field, heading, {mean(&Point::x), mean(&Point::y), mean(&Point::z)}).bend *
              (1.0F / static_cast<float>(places));
    }
  }
  if (tables.field.is_dipole) return momentum_in_dipole(pass, curvature, var_curvature, bend);
  const Real per_bend = 1.0F / bend;
  const float softest = FollowingConfig::kMaxSeedSoftness * pass.max_q_over_pt;
  return {clamp(curvature * per_bend, -softest, softest),
          clamp(var_curvature * square(per_bend), 0.0F, softest * softest), all_lanes_if(true)};
}

SAGITTA_INLINE SeedMomentum momentum_through_beam(const Job& job, const Pass& pass, Int seed, const Int (&hits)[3]) {
  const Real var_curvature = gather(job.work.seeds, &Seed::var_curvature, seed);
  if (job.tables.field.is_dipole && job.tables.has_field) {
    const Real bend = gather(job.tables.slices + pass.first_slice, &Slice::bend, gather(job.work.slice, hits[1]));
    return momentum_in_dipole(pass, gather(job.work.seeds, &Seed::curvature, seed), var_curvature, bend);
  }
  const BeamSpot& beam = job.tables.beam;
  return momentum_of_circle(job.tables, pass, {beam.x, beam.y, beam.z}, hit_at(job.work, hits[2]),
                            hit_at(job.work, hits[0]), var_curvature);
}

/// From three hits, given from the outside in. The variance is inflated, since the filter uses them again.
SAGITTA_INLINE SeedMomentum momentum_of_three(const Job& job, const Pass& pass, const Int (&hits)[3]) {
  const Tables& tables = job.tables;
  const Point inner = hit_at(job.work, hits[2]);
  const Point outer = hit_at(job.work, hits[0]);
  const Records surface(tables.surfaces, gather(job.work.layer, hits[1]));
  const Real per_span2 = 1.0F / max(square(outer.x - inner.x) + square(outer.y - inner.y), 1.0F);
  const Real var_curvature =
      curvature_variance(surface[&Surface::var_rphi], FittingConfig::kSagittaVarianceOfThreeHits,
                         surface[&Surface::scattering] * (pass.max_q_over_pt * pass.max_q_over_pt), per_span2);
  SeedMomentum momentum = momentum_of_circle(tables, pass, inner, hit_at(job.work, hits[1]), outer,
                                             var_curvature * FollowingConfig::kSeedVarianceInflation);
  momentum.is_in_range =
      abs(momentum.q_over_pt) <
      sqrt(momentum.variance * (FollowingConfig::kSeedMomentumChi2 / FollowingConfig::kSeedVarianceInflation)) +
          FollowingConfig::kSeedMomentumSlack * pass.max_q_over_pt;
  return momentum;
}

}  // namespace sagitta::tracking::SAGITTA_LANES
