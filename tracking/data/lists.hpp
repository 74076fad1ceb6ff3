// The lists that stages append to. An overflow sets a flag, and the event is redone with a larger capacity.
#pragma once

#include <algorithm>

#include "tracking/data/workspace.hpp"
#include "tracking/simd/atomics.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// Returns the first of `count` new places. The caller fills those below `capacity`.
SAGITTA_INLINE int reserve(const Job& job, int& length, int count, int capacity) {
  const Atomics atomics{job.shared};
  const int first = atomics.add(length, count);
  if (first + count > capacity) atomics.set_bits(job.work.counters->status_flags, kListFull);
  return first;
}

SAGITTA_INLINE void flag_if(const Job& job, Mask lanes, StatusFlags flag) {
  if (any(lanes)) Atomics{job.shared}.set_bits(job.work.counters->status_flags, flag);
}

SAGITTA_INLINE int hit_count(const Job& job) {
  return job.cell_count > 0 ? job.work.counters->clusters : job.hit_capacity;
}

SAGITTA_INLINE int seed_count(const Job& job) { return std::min(job.work.counters->seeds, job.seed_capacity); }
SAGITTA_INLINE int candidate_count(const Job& job) {
  return std::min(job.work.counters->candidates, job.candidate_capacity);
}
SAGITTA_INLINE int new_candidate_count(const Job& job) {
  return candidate_count(job) - job.work.counters->first_new_candidate;
}
SAGITTA_INLINE int track_count(const Job& job) { return std::min(job.work.counters->tracks, job.track_capacity); }

SAGITTA_INLINE int* entries_of(const Job& job, int candidate) {
  return job.work.candidate_entries + static_cast<std::ptrdiff_t>(candidate) * job.stride;
}

SAGITTA_INLINE Int hole_entries(Int layer) { return Int(hole_entry(0)) - layer; }
SAGITTA_INLINE Int layer_of_hole(Int entry) { return Int(hole_entry(0)) - entry; }

SAGITTA_INLINE void shortlist(const Job& job, int candidate) {
  if (job.tables.has_overlaps)
    job.work.shortlist[Atomics{job.shared}.add(job.work.counters->shortlisted, 1)] = candidate;
}

/// Empties the round's lists, and marks where the round's candidates will start.
struct BeginRound {
  static constexpr int kItems = 1;
  SAGITTA_INLINE static int size(const Job& /*job*/, Step /*step*/) { return 1; }

  SAGITTA_INLINE static void run(const Job& job, Step step, int /*first*/, int /*end*/) {
    if (step.pass.number == job.tables.headings && step.round == 0)
      job.work.counters->skipped_in_first_pass = job.work.counters->skipped_middle_hits;
    job.work.counters->middle_hits = 0;
    job.work.counters->seeds = 0;
    job.work.counters->grouped_seeds = 0;
    job.work.counters->triplets = 0;
    job.work.counters->tracks_before_round = job.work.counters->tracks;
    job.work.counters->shortlisted = 0;
    job.work.counters->first_new_candidate = candidate_count(job);
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
