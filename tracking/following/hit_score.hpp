// The score is the log of how much likelier hits are as a track than by chance.
#pragma once

#include "tracking/fitting/kalman.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// -log of a residual's likelihood: Gaussian in the core, and flatter in the tails that hard scattering makes.
SAGITTA_INLINE Real neg_log_likelihood(Real chi2) { return min(chi2 * 0.5F, chi2 * 0.125F + 3.0F); }

/// Of one hit with this chi2, among so many unrelated hits per square mm.
SAGITTA_INLINE Real hit_score(Real chi2, const ResidualCovariance& covariance, Real density) {
  return rough_log(Real(covariance.per_side * covariance.per_height) / square(density * kTwoPi)) * 0.5F -
         neg_log_likelihood(chi2);
}

/// The share of a layer's hits that can still be unrelated hits.
SAGITTA_INLINE Real free_share(const Job& job, Int layer) {
  if (!job.tables.measures_z) return 1.0F;  // a road in the plane allows for it by itself
  const Int all = hits_in(job, layer) + 1;
  return max(to_real(all - gather(job.work.used_hits, layer)) / to_real(all), tuning::kLeastFreeShare);
}

}  // namespace sagitta::tracking::SAGITTA_LANES
