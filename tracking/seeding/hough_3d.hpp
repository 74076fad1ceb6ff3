// The Hough transform in three dimensions: the peaks around each middle hit of a round become seeds.
#pragma once

#include "tracking/data/lists.hpp"
#include "tracking/seeding/config.hpp"
#include "tracking/seeding/middle_hits.hpp"
#include "tracking/seeding/peaks.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

template <Method kMethod, int kPeaks>
struct Hough3DVote : OnMiddleHits {
  SAGITTA_INLINE static void run(const Job& job, Step step, int first, int end) {
    for (int index = first; index < end; ++index) {
      const MiddleHit middle(job, step.pass, job.work.middle_hits[index]);
      BestPeaks<kPeaks, 1> best;
      find_peaks<kMethod>(job, middle, best);
      if (best.count == 0) continue;
      if (middle.slice->has_one_seed) best.count = 1;
      const int place = reserve(job, job.work.counters->seeds, best.count, job.seed_capacity);
      for (int rank = 0; rank < best.count && place + rank < job.seed_capacity; ++rank)
        job.work.found_seeds[place + rank] = seed_of(step.pass, middle, best, rank);
    }
  }
};

struct PromptVote : Hough3DVote<Method::kPrompt, SeedingConfig::kPeaksPerHit> {};
struct DisplacedVote : Hough3DVote<Method::kDisplaced, SeedingConfig::kDisplacedPeaksPerHit> {};

}  // namespace sagitta::tracking::SAGITTA_LANES
