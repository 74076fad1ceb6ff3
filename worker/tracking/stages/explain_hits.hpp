// In the plane a chance alignment fits as well as a track. What gives it away is that other candidates explain its
// hits already. So each candidate's weight is divided by the total weight through its hits, as in a step of
// expectation maximisation, and the contest goes by that weight.
#pragma once

#include "worker/tracking/lanes/functions.hpp"
#include "worker/tracking/lists.hpp"
#include "worker/tracking/tuning.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// A weight's log is kept in Candidate::evidence, plus this to stay positive. Sums are integers, in which order cannot
/// show.
inline constexpr float kLogOfUnitWeight = 14;

struct NewCandidates {
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return new_candidate_count(job); }
};

struct ClearSupport {
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) {
    return new_candidate_count(job) > 0 ? job.hit_count : 0;
  }
  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int /*end*/) {
    store(Int(1), job.work.support + first);
  }
};

struct SumSupport : NewCandidates {
  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const int offset = job.work.tally->first_new_candidate;
    const Items items(offset + first, offset + end);
    const PerLane<int> weight(truncate(
        rough_exp(clamp(gather(job.work.candidates, &Candidate::evidence, items.index), 0.0F, kLogOfUnitWeight))));
    const Atomics atomics{job.shared};
    for (int lane = 0; lane < end - first; ++lane) {
      const int* entries = entries_of(job, offset + first + lane);
      for (int i = 0, length = job.work.candidates[offset + first + lane].entries; i < length; ++i) {
        if (entries[i] >= 0) atomics.add(job.work.support[entries[i]], weight[lane]);
      }
    }
  }
};

struct ShareSupport : NewCandidates {
  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const int offset = job.work.tally->first_new_candidate;
    for (int index = offset + first; index < offset + end; ++index) {
      Candidate& candidate = job.work.candidates[index];
      const int* entries = entries_of(job, index);
      float log_support = 0;
      for (int i = 0; i < candidate.entries; ++i) {
        if (entries[i] >= 0) log_support += rough_log_of_count(job.work.support[entries[i]]);
      }
      candidate.evidence += kLogOfUnitWeight - log_support / static_cast<float>(candidate.hits);
    }
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
