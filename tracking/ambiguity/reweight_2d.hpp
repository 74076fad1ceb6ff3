// In two dimensions a chance alignment fits as well as a track, but other candidates explain its hits already. So each
// candidate's weight is divided by the total weight through its hits, as in a step of expectation maximisation. The log
// of the weight is its score.
#pragma once

#include <cstring>

#include "tracking/ambiguity/config.hpp"
#include "tracking/data/lists.hpp"
#include "tracking/simd/math.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

struct NewCandidates {
  static constexpr bool kScatters = true;
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return new_candidate_count(job); }

  /// The open candidates from `first` on, found without a branch.
  SAGITTA_INLINE static LanesOf open_lanes(const Job& job, int first, int count) {
    unsigned open = 0;
    for (int lane = 0; lane < count; ++lane)
      open |= (job.work.candidates[first + lane].status == CandidateStatus::kOpen ? 1U : 0U) << lane;
    return LanesOf(open);
  }
};

struct ClearSupport {
  static constexpr bool kScatters = true;
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) {
    return new_candidate_count(job) > 0 ? hit_count(job) : 0;
  }
  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int /*end*/) {
    store(Int(1), job.work.support + first);
  }
};

struct SumSupport : NewCandidates {
  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const int offset = job.work.counters->first_new_candidate;
    const Items items(offset + first, offset + end);
    const PerLane<int> weight(truncate(rough_exp(clamp(gather(job.work.candidates, &Candidate::score, items.index),
                                                       0.0F, AmbiguityConfig::kScoreOfUnitWeight))));
    const Atomics atomics{job.shared};
    for (const int lane : open_lanes(job, offset + first, end - first)) {
      const int* entries = entries_of(job, offset + first + lane);
      for (int i = 0, length = job.work.candidates[offset + first + lane].entries; i < length; ++i) {
        if (entries[i] >= 0) atomics.add(job.work.support[entries[i]], weight[lane]);
      }
    }
  }
};

struct ShareSupport : NewCandidates {
  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const Workspace& work = job.work;
    const int offset = work.counters->first_new_candidate;
    // The bits of a product's factors add up to its rough logarithm.
    PerLane<int> mean_bits(Int(0));
    for (const int lane : open_lanes(job, offset + first, end - first)) {
      const Candidate& candidate = work.candidates[offset + first + lane];
      const int* entries = entries_of(job, offset + first + lane);
      std::int64_t bits = 0;
      for (int i = 0, length = candidate.entries; i < length; ++i) {
        if (entries[i] >= 0) bits += bits_of(static_cast<float>(static_cast<unsigned>(work.support[entries[i]])));
      }
      mean_bits.of[lane] = static_cast<int>(static_cast<float>(bits) / static_cast<float>(candidate.hits));
    }
    const PerLane<float> change(AmbiguityConfig::kScoreOfUnitWeight - rough_log(from_bits(load(mean_bits.of))));
    for (int lane = 0; lane < end - first; ++lane) {
      Candidate& candidate = work.candidates[offset + first + lane];
      candidate.score += change[lane];
      // Arithmetic, since the compiler would branch.
      const int rejected =
          static_cast<int>(CandidateStatus::kRejected) * (candidate.score < AmbiguityConfig::kMinReweightedScore);
      candidate.status = static_cast<CandidateStatus>(std::max(static_cast<int>(candidate.status), rejected));
    }
  }

  SAGITTA_INLINE static int bits_of(float number) {
    int bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return bits;
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
