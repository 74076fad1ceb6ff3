// The Hough transform in three dimensions: the peaks around each pivot of a round become seeds.
#pragma once

#include "tracking/data/lists.hpp"
#include "tracking/seeding/middle_hits.hpp"
#include "tracking/seeding/peaks.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

template <Method kMethod, int kPeaks>
struct VoteAroundPivots : OnPivots {
  SAGITTA_INLINE static void run(const Job& job, Step step, int first, int end) {
    for (int index = first; index < end; ++index) {
      const Pivot pivot(job, step.pass, job.work.pivots[index]);
      BestPeaks<kPeaks, 1> best;
      find_peaks<kMethod>(job, pivot, best);
      if (best.count == 0) continue;
      const int place = reserve(job, job.work.tally->seeds, best.count, job.seed_room);
      for (int rank = 0; rank < best.count && place + rank < job.seed_room; ++rank)
        job.work.found_seeds[place + rank] = seed_of(step.pass, pivot, best, rank);
    }
  }
};

struct AnchoredVote : VoteAroundPivots<Method::kPrompt, tuning::kPeaksPerPivot> {};
struct DisplacedVote : VoteAroundPivots<Method::kDisplaced, tuning::kFreePeaksPerPivot> {};

}  // namespace sagitta::tracking::SAGITTA_LANES
