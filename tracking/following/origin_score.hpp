// What a track's origin adds to its score.
#pragma once

#include "tracking/data/lists.hpp"
#include "tracking/following/config.hpp"
#include "tracking/following/hit_score.hpp"
#include "tracking/following/seed_momentum.hpp"
#include "tracking/propagation/field_stepper.hpp"
#include "tracking/seeding/config.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

struct OriginScore {
  Real score;
  Real impact_chi2 = 0.0F;  ///< of a prompt track's distance from the beam
};

/// A prompt track's score for how well it points back to the beam spot.
SAGITTA_INLINE OriginScore prompt_origin_score(const Job& job, TrackState state, Int middle) {
  const BeamSpot& beam = job.tables.beam;
  go_back_to(state, job.tables, beam.x, beam.y);
  const Real impact2 = square(state.left(beam.x - state.at.x, beam.y - state.at.y));
  const Real variance = state.cov(kLoc0, kLoc0) + beam.sigma_xy * beam.sigma_xy;
  const Real across =
      min(neg_log_likelihood(impact2 / variance),
          neg_log_likelihood(impact2 / (variance + FollowingConfig::kDecayImpact2)) + FollowingConfig::kDecayCost);
  const Real along =
      neg_log_likelihood(square(state.at.z - beam.z) / (state.cov(kLoc1, kLoc1) + beam.sigma_z * beam.sigma_z));
  const Real usual = FollowingConfig::kBeamScore - across - along;
  if (job.tables.has_field) return {usual, impact2 / variance};
  // With no curvature to choose, few of a layer's hits line up with the middle hit and the beam.
  const Int layer = gather(job.work.layer, middle);
  const Real aligned_hits = Real(unused_fraction(job, layer) * to_real(hits_in(job, layer))) * sqrt(variance) /
                            gather(job.work.radius, middle);
  return {usual + clamp(SeedingConfig::kLogOfUsualDoublets - rough_log(aligned_hits), 0.0F,
                        FollowingConfig::kMaxAlignmentScore),
          impact2 / variance};
}

/// A displaced track's score for its prior: the seed's curvature could have been any, and it is one of many trials. It
/// is prohibitive if the track passes too far from the beam.
SAGITTA_INLINE Real displaced_origin_score(const Job& job, const Pass& pass, TrackState state,
                                           const SeedMomentum& start) {
  const Tables& tables = job.tables;
  const Mask arrives = go_back_to(state, tables, tables.beam.x, tables.beam.y);
  const Real past_reach =
      max(abs(state.left(tables.beam.x - state.at.x, tables.beam.y - state.at.y)) - tables.displaced_impact, 0.0F);
  const Real start_prior =
      tables.has_field
          ? min(rough_log(start.variance * (kPi / 2 / (pass.max_q_over_pt * pass.max_q_over_pt))) * 0.5F, 0.0F)
          : Real(0.0F);
  return select(arrives & (square(past_reach) <
                           state.cov(kLoc0, kLoc0) * FollowingConfig::kImpactChi2 + FollowingConfig::kImpactSlack2),
                start_prior - (rough_log(static_cast<float>(seed_count(job) + FollowingConfig::kMinSeeds)) -
                               FollowingConfig::kLogOfUsualSeeds),
                FollowingConfig::kOutOfRangeScore);
}

}  // namespace sagitta::tracking::SAGITTA_LANES
