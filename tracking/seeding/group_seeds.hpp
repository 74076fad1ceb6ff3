// Seeds come in the order of azimuth. Where there are discs, those from one stretch of a layer go on to the same
// layers and others do not, so a counting sort brings them together and fewer lanes stand idle.
#pragma once

#include "tracking/data/lists.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

struct OnFoundSeeds {
  static constexpr bool kScatters = true;
  static constexpr int kItems = 1;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return seed_count(job); }
  SAGITTA_INLINE static SeedGroup& group_of(const Job& job, int seed) {
    return job.work.seed_groups[job.work.slice[job.work.found_seeds[seed].hits[1]] / kSlicesPerGroup];
  }
};

struct CountSeeds : OnFoundSeeds {
  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int seed, int /*end*/) {
    Atomics{job.shared}.add(group_of(job, seed).size, 1);
  }
};

/// The groups' order changes no result.
struct OpenGroups {
  static constexpr bool kScatters = true;
  static constexpr int kItems = 1;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return job.tables.seed_groups; }
  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int index, int /*end*/) {
    SeedGroup& group = job.work.seed_groups[job.tables.group_order[index]];
    if (group.size > 0) group = {0, Atomics{job.shared}.add(job.work.counters->grouped_seeds, group.size)};
  }
};

struct PlaceSeeds : OnFoundSeeds {
  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int seed, int /*end*/) {
    job.work.seeds[Atomics{job.shared}.add(group_of(job, seed).next, 1)] = job.work.found_seeds[seed];
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
