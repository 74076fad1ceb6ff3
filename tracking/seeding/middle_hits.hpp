#pragma once

#include "tracking/binning/bin_runs.hpp"
#include "tracking/data/lists.hpp"
#include "tracking/geometry/layer_grid.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// Gives each hit the round in which it is a middle hit in this pass.
struct AssignRounds {
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return indexed_hits(job); }

  SAGITTA_INLINE static void run(const Job& job, Step step, int first, int end) {
    const Int slice = choose(first_lanes(end - first), load(job.work.slice + first), 0) + step.pass.first_slice;
    store(gather(job.tables.slices, &Slice::round, slice), job.work.round + first);
  }
};

/// A round's middle hits are scattered among the hits. With a list of them no thread of a GPU is left without one.
struct ListMiddleHits {
  static constexpr bool kScatters = true;
  static constexpr int kItems = kLanes == 1 ? 1 : 512;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return indexed_hits(job); }

  SAGITTA_INLINE static void run(const Job& job, Step step, int first, int end) {
    int found[kItems + kLanes];
    int size = 0;
    for (int hit = first; hit < end; hit += kLanes) {
      const Mask is_middle =
          (load(job.work.round + hit) == step.round) & (load(job.work.is_used + hit) == 0) & first_lanes(end - hit);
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

/// A hit around which seeds are looked for.
struct MiddleHit {
  int hit;
  unsigned phi_fixed;
  float x, y, z, radius, per_radius;  // x and y from the beam
  float at_x, at_y;                   ///< from the axis
  const Slice* slice;
  const LayerPairWindow* windows;

  SAGITTA_INLINE MiddleHit(const Job& job, const Pass& pass, int index)
      : hit(index),
        phi_fixed(static_cast<unsigned>(job.work.phi_fixed[hit])),
        x(job.work.x[hit] - job.tables.beam.x),
        y(job.work.y[hit] - job.tables.beam.y),
        z(job.work.z[hit]),
        radius(job.work.radius[hit]),
        per_radius(1 / radius),
        at_x(job.work.x[hit]),
        at_y(job.work.y[hit]),
        slice(job.tables.slices + pass.first_slice + job.work.slice[hit]),
        windows(job.tables.windows + slice->first_window) {}

  [[nodiscard]] SAGITTA_INLINE BinRuns bin_runs(const Job& job, const LayerPairWindow& window) const {
    return {job, window, phi_fixed, at_y, z};
  }
};

struct OnMiddleHits {
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return job.work.counters->middle_hits; }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
