// The Hough transform in three dimensions: the peaks around each pivot of a round become seeds.
#pragma once

#include "worker/tracking/lists.hpp"
#include "worker/tracking/peaks.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

template <Method kMethod, int kPeaks>
struct VoteAroundPivots {
  static constexpr int kItems = kLanes;
  using Scratch = InnerVotes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return indexed_hits(job); }

  SAGITTA_INLINE static void run(const Job& job, Step step, int first, int end, Scratch& inner) {
    for (const int lane : LanesOf((load(job.work.round + first) == step.round) & first_lanes(end - first))) {
      const Pivot pivot(job, step.pass, first + lane);
      BestPeaks<kPeaks, 1> best;
      find_peaks<kMethod>(job, pivot, inner, best);
      if (best.count == 0) continue;
      const int place = reserve(job, job.work.tally->seeds, best.count, job.seed_room);
      for (int rank = 0; rank < best.count && place + rank < job.seed_room; ++rank)
        job.work.seeds[place + rank] = seed_of(step.pass, pivot, best.peaks[rank], rank);
    }
  }
};

struct AnchoredVote : VoteAroundPivots<Method::kPrompt, tuning::kPeaksPerPivot> {};
struct DisplacedVote : VoteAroundPivots<Method::kDisplaced, tuning::kFreePeaksPerPivot> {};

}  // namespace sagitta::tracking::SAGITTA_LANES
