// What a pass assumes of where its tracks come from: a seed's first momentum, and the score of a track's aim.
#pragma once

#include "tracking/data/lists.hpp"
#include "tracking/following/follower.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

struct Momentum {
  Real q_over_pt, variance;
  Mask is_sought;
};

/// Before or behind a dipole a curvature may say little or nothing, and then any momentum of the pass is as likely.
SAGITTA_INLINE Momentum momentum_in_dipole(const Pass& pass, Real curvature, Real var_curvature, Real bend) {
  constexpr float kRoughness2 = 0.1F * 0.1F;  // of a bend that was not taken along the track's own way
  const float prior = 2 * pass.max_q_over_pt * pass.max_q_over_pt;
  const Real gain = prior / (Real(square(bend)) * prior + (var_curvature + 1e-20F));
  const Real q_over_pt = clamp(Real(curvature * bend) * gain, -2 * pass.max_q_over_pt, 2 * pass.max_q_over_pt);
  return {q_over_pt, var_curvature * gain + Real(square(q_over_pt)) * kRoughness2, all_lanes_if(true)};
}

/// The circle through three points, as q/pT in the field between them.
SAGITTA_INLINE Momentum momentum_of_circle(const Tables& tables, const Pass& pass, const Point& inner,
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
    // The circle's curvature is the mean over their triangle. A dipole needs more of it than its centroid.
    const int places = tables.has_walls ? 3 : 1;
    bend = 0.0F;
    for (int place = 0; place < places; ++place) {
      const auto weight = [&](int corner) { return places == 1 ? 1.0F / 3 : corner == place ? 2.0F / 3 : 1.0F / 6; };
      const auto mean = [&](Real Point::* part) __attribute__((always_inline)) {
        return inner.*part * weight(0) + (middle.*part * weight(1) + outer.*part * weight(2));
      };
      bend += field_rates(tables.field, heading, {mean(&Point::x), mean(&Point::y), mean(&Point::z)}).bend *
              (1.0F / static_cast<float>(places));
    }
  }
  if (tables.has_walls) return momentum_in_dipole(pass, curvature, var_curvature, bend);
  const Real per_bend = 1.0F / bend;
  const float softest = 2 * pass.max_q_over_pt;
  return {clamp(curvature * per_bend, -softest, softest),
          clamp(var_curvature * square(per_bend), 0.0F, softest * softest), all_lanes_if(true)};
}

SAGITTA_INLINE Momentum momentum_through_beam(const Job& job, const Pass& pass, Int seed, const Int (&hits)[3]) {
  const Real var_curvature = gather(job.work.seeds, &Seed::var_curvature, seed);
  if (job.tables.has_walls && job.tables.has_field) {
    const Real bend = gather(job.tables.slices + pass.first_slice, &Slice::bend, gather(job.work.slice, hits[1]));
    return momentum_in_dipole(pass, gather(job.work.seeds, &Seed::curvature, seed), var_curvature, bend);
  }
  const BeamSpot& beam = job.tables.beam;
  return momentum_of_circle(job.tables, pass, {beam.x, beam.y, beam.z}, hit_at(job.work, hits[2]),
                            hit_at(job.work, hits[0]), var_curvature);
}

/// The filter meets these hits again, so the error is made loose. They go from the outside in.
SAGITTA_INLINE Momentum momentum_of_three(const Job& job, const Pass& pass, const Int (&hits)[3]) {
  constexpr float kLooseness = 50;
  const Tables& tables = job.tables;
  const Point inner = hit_at(job.work, hits[2]);
  const Point outer = hit_at(job.work, hits[0]);
  const Records surface(tables.surfaces, gather(job.work.layer, hits[1]));
  const Real per_span2 = 1.0F / max(square(outer.x - inner.x) + square(outer.y - inner.y), 1.0F);
  const Real var_curvature = (surface[&Surface::var_rphi] * per_span2 * 96.0F +
                              surface[&Surface::scattering] * (4 * pass.max_q_over_pt * pass.max_q_over_pt)) *
                             per_span2;
  Momentum momentum =
      momentum_of_circle(tables, pass, inner, hit_at(job.work, hits[1]), outer, var_curvature * kLooseness);
  momentum.is_sought =
      abs(momentum.q_over_pt) < sqrt(momentum.variance * (9 / kLooseness)) + 1.05F * pass.max_q_over_pt;
  return momentum;
}

/// For or against a track, from how well it points back to the beam spot.
SAGITTA_INLINE Real prompt_origin_score(const Job& job, TrackState state, Int middle) {
  const BeamSpot& beam = job.tables.beam;
  go_back_to(state, job.tables, beam.x, beam.y);
  const Real impact2 = square(state.left(beam.x - state.at.x, beam.y - state.at.y));
  const Real variance = state.cov(kSideways, kSideways) + beam.sigma_xy * beam.sigma_xy;
  constexpr float kDecayCost = 3;    // one track in twenty comes from a decay in flight
  constexpr float kDecayReach2 = 1;  // mm^2
  const Real across =
      min(neg_log_likelihood(impact2 / variance), neg_log_likelihood(impact2 / (variance + kDecayReach2)) + kDecayCost);
  const Real along =
      neg_log_likelihood(square(state.at.z - beam.z) / (state.cov(kHeight, kHeight) + beam.sigma_z * beam.sigma_z));
  const Real usual = 2.0F - across - along;
  if (job.tables.has_field || !job.tables.measures_z) return usual;
  // With no curvature to choose, few of a layer's hits line up with the middle hit and the beam.
  const Int layer = gather(job.work.layer, middle);
  const Real rivals =
      Real(free_share(job, layer) * to_real(hits_in(job, layer))) * sqrt(variance) / gather(job.work.radius, middle);
  return usual + clamp(tuning::kLogOfUsualVotes - rough_log(rivals), 0.0F, tuning::kLeastEvidence * 0.8F);
}

/// For or against a displaced track. Its seed's curvature could have been any, not only what the filter was told.
SAGITTA_INLINE Real displaced_origin_score(const Job& job, const Pass& pass, TrackState state, const Momentum& start) {
  constexpr float kNever = -100;
  const Tables& tables = job.tables;
  const Mask arrives = go_back_to(state, tables, tables.beam.x, tables.beam.y);
  const Real past_reach =
      max(abs(state.left(tables.beam.x - state.at.x, tables.beam.y - state.at.y)) - tables.displaced_impact, 0.0F);
  const Real told =
      tables.has_field
          ? min(rough_log(start.variance * (kPi / 2 / (pass.max_q_over_pt * pass.max_q_over_pt))) * 0.5F, 0.0F)
          : Real(0.0F);
  return select(arrives & (square(past_reach) < state.cov(kSideways, kSideways) * 9.0F + 1.0F),
                told - (rough_log(static_cast<float>(seed_count(job) + 50)) - tuning::kLogOfUsualSeeds), kNever);
}

}  // namespace sagitta::tracking::SAGITTA_LANES
