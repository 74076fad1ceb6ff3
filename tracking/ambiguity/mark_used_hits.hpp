// What a round's new tracks leave to the next round.
#pragma once

#include "tracking/data/lists.hpp"
#include "tracking/geometry/layer_grid.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// A stage that has nothing to do after a round without tracks.
struct AfterNewTracks {
  SAGITTA_INLINE static bool are_there(const Job& job) {
    return job.work.counters->tracks > job.work.counters->tracks_before_round;
  }
};

/// Marks the other hits on the tracks' strips as used: they are ghosts.
struct MaskGhosts : AfterNewTracks {
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return are_there(job) ? indexed_hits(job) : 0; }

  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const Workspace& work = job.work;
    const Int was_used = load(work.is_used + first);
    const Mask is_free = first_lanes(end - first) & (was_used == 0);
    if (none(is_free)) return;
    const auto is_on_track = [&](int side) SAGITTA_LAMBDA {
      return gather(work.measurement_is_used, choose(is_free, load(work.strips[side] + first), 0)) != 0;
    };
    store(choose(is_free & (is_on_track(0) | is_on_track(1)), 1, was_used), work.is_used + first);
  }
};

/// Brings the bits of the used hits, and their counts, up to date. An item is a word.
struct CountUsedHits : AfterNewTracks {
  static constexpr bool kScatters = true;
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) {
    return are_there(job) ? (indexed_hits(job) + 31) / 32 : 0;
  }

  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const Workspace& work = job.work;
    const int hits = indexed_hits(job);
    for (int word = first; word < end; ++word) {
      unsigned used = 0;
      SAGITTA_UNROLL for (int bit = 0; bit < 32; bit += kLanes) {
        const int hit = word * 32 + bit;
        used |= lane_bits((load(work.is_used + hit) != 0) & first_lanes(hits - hit)) << bit;
      }
      for (unsigned fresh = used & ~work.used_bits[word]; fresh != 0;) {
        const int layer = work.layer[word * 32 + lowest_bit(fresh)];
        const int stop = first_hit_of(job, layer + 1) - word * 32;
        const unsigned later = stop < 32 ? fresh >> stop << stop : 0;
        Atomics{job.shared}.add(work.used_hits[layer], bits_set(static_cast<int>(fresh - later)));
        fresh = later;
      }
      work.used_bits[word] = used;
    }
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
