// Evidence is the log of how much likelier hits are as a track than by chance.
#pragma once

#include "tracking/fitting/kalman.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// -log of a residual's likelihood: Gaussian in the core, and flatter in the tails that hard scattering makes.
SAGITTA_INLINE Real misfit(Real chi2) { return min(chi2 * 0.5F, chi2 * 0.125F + 3.0F); }

/// Of one hit with this chi2, among so many bystanders per square mm.
SAGITTA_INLINE Real evidence_of(Real chi2, const Expectation& expected, Real density) {
  return rough_log(Real(expected.per_side * expected.per_height) / square(density * kTwoPi)) * 0.5F - misfit(chi2);
}

/// The share of a layer's hits that can still be bystanders.
SAGITTA_INLINE Real free_share(const Job& job, Int layer) {
  if (!job.tables.measures_z) return 1.0F;  // a road in the plane allows for it by itself
  const Int all = hits_in(job, layer) + 1;
  return max(to_real(all - gather(job.work.used_hits, layer)) / to_real(all), tuning::kLeastFreeShare);
}

}  // namespace sagitta::tracking::SAGITTA_LANES
