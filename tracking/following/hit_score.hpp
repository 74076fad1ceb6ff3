// A score is the log-likelihood ratio of hits being a track against being unrelated.
#pragma once

#include "tracking/data/lists.hpp"
#include "tracking/fitting/kalman.hpp"
#include "tracking/following/config.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// -log of a residual's likelihood: Gaussian in the core, and flatter in the tails that hard scattering makes.
SAGITTA_INLINE Real neg_log_likelihood(Real chi2) {
  return min(chi2 * 0.5F, chi2 * FollowingConfig::kTailPerChi2 + FollowingConfig::kTailOffset);
}

/// The score of a hit with this chi2, among so many unrelated hits per square mm. `weights` is 1 / det S.
SAGITTA_INLINE Real hit_score(Real chi2, Real weights, Real density) {
  return rough_log(weights / square(density * kTwoPi)) * 0.5F - neg_log_likelihood(chi2);
}

SAGITTA_INLINE Real hit_score(Real chi2, const ResidualCovariance& covariance, Real density) {
  return hit_score(chi2, covariance.weight_loc0 * covariance.weight_loc1, density);
}

/// The fraction of a layer's hits that are on no track yet.
SAGITTA_INLINE Real unused_fraction(const Job& job, Int layer) {
  if (!job.tables.hit_model.has_local_density) return 1.0F;  // the density of a whole layer counts only those
  const Int all = hits_in(job, layer) + 1;
  return max(to_real(all - gather(job.work.used_hits, layer)) / to_real(all), FollowingConfig::kMinUnusedFraction);
}

SAGITTA_INLINE bool passes_cuts(const Job& job, const Pass& pass, float score, int hits) {
  return score >= FollowingConfig::kMinScore &&
         hits >= job.tables.min_hits + (pass.method == Method::kDisplaced ? 1 : 0);
}

}  // namespace sagitta::tracking::SAGITTA_LANES
