#pragma once

#include "tracking/data/lists.hpp"
#include "tracking/geometry/layer_grid.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// A round's middle hits are scattered among the hits. With a list of them no thread of a GPU is left without one.
struct ListMiddleHits {
  static constexpr bool kScatters = true;
  static constexpr int kItems = kLanes == 1 ? 1 : 512;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return indexed_hits(job); }

  SAGITTA_INLINE static void run(const Job& job, Step step, int first, int end) {
    int found[kItems + kLanes];
    int size = 0;
    for (int hit = first; hit < end; hit += kLanes) {
      const Mask is_middle = (load(job.work.round + hit) == step.round) & first_lanes(end - hit);
      store(kept_lanes(is_middle) + hit, found + size);
      size += count(is_middle);
    }
    if (size == 0) return;
    // A GPU thread adds a constant, which the compiler can turn into one atomic for the whole warp.
    int* const middle_hits =
        job.work.middle_hits + Atomics{job.shared}.add(job.work.counters->middle_hits, kItems == 1 ? 1 : size);
    for (int index = 0; index < size; ++index) middle_hits[index] = found[index];
  }
};

struct OnMiddleHits {
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return job.work.counters->middle_hits; }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
