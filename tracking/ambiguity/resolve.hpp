// Ambiguity resolution. Each open candidate claims its measurements with its score. One that gets nearly all becomes a
// track, and one that shares too many with tracks is rejected. The result does not depend on the order of the work.
#pragma once

#include "tracking/ambiguity/config.hpp"
#include "tracking/data/lists.hpp"
#include "tracking/finalization/config.hpp"
#include "tracking/geometry/layer_grid.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

struct OnOpenCandidates {
  static constexpr bool kScatters = true;
  static constexpr int kItems = kLanes == 1 ? 1 : 64;
  SAGITTA_INLINE static int offset(const Job& job, Step step) {
    return step.is_among_all ? 0 : job.work.counters->first_new_candidate;
  }
  SAGITTA_INLINE static int size(const Job& job, Step step) { return candidate_count(job) - offset(job, step); }

  SAGITTA_INLINE static bool competes(const Candidate& candidate, Step step) {
    const bool takes_all =
        step.is_among_all || step.pass.method == Method::kHough2D || step.pass.method == Method::kGaps;
    const bool is_sure = (candidate.score >= AmbiguityConfig::kSureScore) & !candidate.waits;
    return (candidate.status == CandidateStatus::kOpen) & (takes_all | is_sure);
  }

  /// The candidates of an item that compete, listed without a branch.
  struct Competing {
    int list[kItems];
    int size = 0;

    SAGITTA_INLINE Competing(const Job& job, Step step, int first, int last) {
      for (int index = offset(job, step) + first, stop = index + (last - first); index < stop; ++index) {
        list[size] = index;
        size += competes(job.work.candidates[index], step) ? 1 : 0;
      }
    }
    [[nodiscard]] SAGITTA_INLINE const int* begin() const { return list; }
    [[nodiscard]] SAGITTA_INLINE const int* end() const { return list + size; }
  };

  SAGITTA_INLINE static std::uint64_t priority_of(const Candidate& candidate, Step step) {
    constexpr float kStepsPerUnit = 8192;
    const auto rank =
        static_cast<std::uint64_t>(static_cast<int>(std::clamp(candidate.score * kStepsPerUnit, 0.0F, 16777215.0F)));
    return static_cast<std::uint64_t>(step.iteration) << 56 | rank << 32 | static_cast<std::uint32_t>(candidate.id);
  }

  /// Whether the test holds for each of a hit's measurements: the hit itself, or both of its strips.
  template <class Test>
  SAGITTA_INLINE static bool all_measurements(const Job& job, int hit, Test test) {
    if (!job.tables.has_strips) return test(hit);
    const bool front = test(job.work.strips[0][hit]);
    return test(job.work.strips[1][hit]) && front;
  }

  /// Whether few enough of a candidate's hits are lost. A long strip cannot tell close tracks apart, and does not
  /// count.
  template <class IsHeld>
  SAGITTA_INLINE static bool keeps_enough(const Job& job, Step step, int index, IsHeld is_held) {
    const Candidate& candidate = job.work.candidates[index];
    const int* entries = entries_of(job, index);
    int hits = 0;
    int lost = 0;
    for (int i = 0; i < candidate.entries; ++i) {
      if (entries[i] < 0 || (job.tables.has_coarse && job.tables.surfaces[job.work.layer[entries[i]]].is_coarse != 0))
        continue;
      ++hits;
      lost += all_measurements(job, entries[i], is_held) ? 0 : 1;
    }
    // Close tracks that take the same hit leave others over, and those line up.
    if (candidate.is_like_chance && candidate.hits - lost < job.tables.min_hits) return false;
    float shared = job.tables.hit_model.max_shared_fraction;
    // The wide pass would also make a second track of what follows a kink.
    const bool is_strict = step.is_among_all ? job.tables.has_wide_pass
                                             : step.pass.method == Method::kGaps ||
                                                   (job.tables.has_wide_pass && step.pass.method == Method::kDisplaced);
    if (is_strict) shared = AmbiguityConfig::kMaxSharedFractionAcrossGaps;
    return static_cast<float>(lost) <= static_cast<float>(hits) * shared;
  }
};

struct ClaimHits : OnOpenCandidates {
  SAGITTA_INLINE static void run(const Job& job, Step step, int first, int end) {
    const Workspace& work = job.work;
    const Atomics atomics{job.shared};
    for (const int index : Competing(job, step, first, end)) {
      Candidate& candidate = work.candidates[index];
      const int* entries = entries_of(job, index);
      const int length = candidate.entries;
      if (!keeps_enough(job, step, index,
                        [&](int measurement) { return work.measurement_is_used[measurement] == 0; })) {
        candidate.status = CandidateStatus::kRejected;
        continue;
      }
      const std::uint64_t priority = priority_of(candidate, step);
      for (int i = 0; i < length; ++i) {
        if (entries[i] < 0) continue;
        all_measurements(job, entries[i], [&](int measurement) {
          if (work.measurement_is_used[measurement] == 0) atomics.raise(work.claim[measurement], priority);
          return true;
        });
      }
    }
  }
};

struct AwardHits : OnOpenCandidates {
  SAGITTA_INLINE static void run(const Job& job, Step step, int first, int end) {
    for (const int index : Competing(job, step, first, end)) {
      const Candidate& candidate = job.work.candidates[index];
      const std::uint64_t priority = priority_of(candidate, step);
      if (keeps_enough(job, step, index, [&](int measurement) { return job.work.claim[measurement] == priority; }))
        accept(job, index, priority);
    }
  }

  SAGITTA_INLINE static void accept(const Job& job, int index, std::uint64_t priority) {
    const Workspace& work = job.work;
    Candidate& candidate = work.candidates[index];
    candidate.status = CandidateStatus::kAccepted;
    const int track = reserve(job, work.counters->tracks, 1, job.track_capacity);
    if (track >= job.track_capacity) return;
    work.accepted[track] = index;
    if (candidate.is_like_chance && candidate.score < SaturationConfig::kTrustedScore)
      Atomics{job.shared}.add(work.counters->weak_tracks, 1);
    const int* entries = entries_of(job, index);
    for (int i = 0; i < candidate.entries; ++i) {
      if (entries[i] < 0) continue;
      all_measurements(job, entries[i], [&](int measurement) {
        // Only the winner marks it, so no two threads write the same place.
        if (work.claim[measurement] == priority) work.measurement_is_used[measurement] = 1;
        return true;
      });
    }
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
