// Double-sided strips make a hit of every crossing of two fired strips. A particle explains its two strips, so tracks
// compete for strips rather than hits, and every other hit on a track's strips is a ghost.
#pragma once

#include "tracking/data/lists.hpp"
#include "tracking/geometry/layer_grid.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// Finds the hits that share strips, from their positions. Which slot a strip gets depends on the order of the work,
/// but which hits share it does not.
struct IdentifyStrips {
  static constexpr bool kScatters = true;
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return indexed_hits(job); }

  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const Workspace& work = job.work;
    const Items hits(first, end);
    const Int layer = choose(hits.valid, load(work.layer + first), work.layer[first]);
    const Records axes(job.tables.strip_axes, layer);
    const Real y = load(work.y + first);
    const Real z = load(work.z + first);
    const auto steps = [&](Real by_y, Real by_z) SAGITTA_LAMBDA {
      const Real place = clamp(y * by_y + z * by_z, -1e9F, 1e9F);
      return truncate(place) - one_if(place < 0.0F);
    };
    const Int sensor = steps(axes[&StripAxes::sensor_by_y], axes[&StripAxes::sensor_by_z]);
    const Int across[2] = {steps(axes[&StripAxes::front_by_y], axes[&StripAxes::front_by_z]),
                           steps(axes[&StripAxes::back_by_y], axes[&StripAxes::back_by_z])};
    const Mask is_pixel = axes[&StripAxes::is_pixel] != 0;
    for (int side = 0; side < 2; ++side) {
      const Int place = choose(is_pixel, hits.index, across[side]);
      const PerLane<int> key((mixed(mixed(sensor * 512 + layer * 2 + side) + place) >> 2) + 1);
      for (int lane = 0; lane < end - first; ++lane) work.strips[side][first + lane] = slot_of(job, key[lane]);
    }
  }

  SAGITTA_INLINE static Int mixed(Int value) {
    value = value * 0x2C1B3C6D;
    return (value + (value >> 15)) * 0x297A2D39;
  }

  SAGITTA_INLINE static int slot_of(const Job& job, int key) {
    const Atomics atomics{job.shared};
    auto slot = static_cast<int>(static_cast<std::int64_t>(key - 1) * job.strip_slots >> 30);
    for (int held = atomics.fill(job.work.strip_keys[slot], key); held != 0 && held != key;
         held = atomics.fill(job.work.strip_keys[slot], key)) {
      slot = (slot + 1) & (job.strip_slots - 1);
    }
    return slot;
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
