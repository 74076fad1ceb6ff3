// The Hough transform of the transverse plane, one bit for each cell.
//
// At one curvature all hits of a layer are shifted in azimuth by the same angle. So each layer is a bitset of
// azimuth, and a row of the accumulator is those bitsets, shifted and summed by a bit-sliced counter. It counts
// layers, not hits, and takes the same time for any number of them.
#pragma once

#include "worker/tracking/cells.hpp"
#include "worker/tracking/lists.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

inline constexpr int kWordBits = 32;

SAGITTA_INLINE int* bits_of_layer(const Job& job, int layer) { return job.work.plane_bits + static_cast<std::ptrdiff_t>(layer) * job.plane_words; }
SAGITTA_INLINE int words_per_row(const PlaneGrid& plane) { return (1 << plane.bin_bits) / kWordBits; }

/// Sets the bins around each free hit.
struct MarkBins {
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return indexed_hits(job); }

  SAGITTA_INLINE static void run(const Job& job, Step step, int first, int end) {
    const PlaneGrid& plane = job.tables.planes[step.round];
    const Mask is_free = (load(job.work.round + first) != kUsedHit) & first_lanes(end - first);
    if (none(is_free)) return;
    const Int layer = choose(is_free, load(job.work.layer + first), 0);
    const Int half_width = gather(plane.half_width, layer);
    const int dropped_bits = kWordBits - plane.bin_bits;
    // A bin is marked if its middle lies within the vote.
    const Int from = load(job.work.turn + first) - half_width + (1 << (dropped_bits - 1));
    const Int first_bin = from >> dropped_bits;
    const PerLane<int> start(first_bin);
    const PerLane<int> length((((from + half_width + half_width) >> dropped_bits) - first_bin) & ((1 << plane.bin_bits) - 1));
    const int last_word = words_per_row(plane) - 1;
    const Atomics atomics{job.shared};
    for (const int lane : LanesOf(is_free)) {
      int* words = bits_of_layer(job, job.work.layer[first + lane]);
      for (int bin = start[lane], left = length[lane]; left > 0; bin += kWordBits, left -= kWordBits) {
        const std::uint64_t run = ((std::uint64_t{1} << std::min(left, int{kWordBits})) - 1) << (bin % kWordBits);
        atomics.set_bits(words[(bin / kWordBits) & last_word], static_cast<int>(run));
        atomics.set_bits(words[(bin / kWordBits + 1) & last_word], static_cast<int>(run >> kWordBits));
      }
    }
  }
};

SAGITTA_INLINE int bits_set(int word) {
#ifdef __CUDA_ARCH__
  return __popc(word);
#else
  return __builtin_popcount(word);
#endif
}

/// Repeats each bitset, so that no shift has to wrap, and judges from its occupancy what the pass can be worth.
struct WeighOccupancy {
  static constexpr int kItems = 1;
  SAGITTA_INLINE static int size(const Job& /*job*/, Step /*step*/) { return 1; }

  SAGITTA_INLINE static void run(const Job& job, Step step, int /*first*/, int /*end*/) {
    const PlaneGrid& plane = job.tables.planes[step.round];
    const int words = words_per_row(plane);
    float with_misses[kMostMisses + 1] = {1};  // the chance that a cell misses exactly so many layers
    for (int layer = 0; layer < job.tables.layer_count; ++layer) {
      if (job.tables.surfaces[layer].is_live == 0) continue;
      int* bits = bits_of_layer(job, layer);
      int marked = 0;
      for (int word = 0; word < words; ++word) marked += bits_set(bits[words + word] = bits[word]);
      bits[static_cast<std::ptrdiff_t>(2 * words)] = bits[0];
      const float occupancy = static_cast<float>(marked) / static_cast<float>(1 << plane.bin_bits);
      for (int misses = kMostMisses; misses > 0; --misses) {
        with_misses[misses] = with_misses[misses] * occupancy + with_misses[misses - 1] * (1 - occupancy);
      }
      with_misses[0] *= occupancy;
    }
    float chance = 0;
    for (int misses = 0; misses <= plane.max_misses; ++misses) chance += with_misses[misses];
    const float chance_peaks = chance * static_cast<float>(plane.rows) * static_cast<float>(1 << plane.bin_bits);
    const float tracks = static_cast<float>(indexed_hits(job)) / static_cast<float>(job.tables.live_layers);
    Tally& tally = *job.work.tally;
    if (chance_peaks > tuning::kTrustedPeaksPerTrack * tracks && step.round == 0) tally.trouble |= kSaturated;
    const bool is_hopeless = chance_peaks > (step.round == 0 ? tuning::kHopelessPeaksPerTrack : tuning::kTrustedPeaksPerTrack) * tracks;
    tally.skip_pass = is_hopeless || chance == 0 ? 1 : 0;
  }
};

/// Makes a seed of each run of cells in which few enough layers are missing. Its name is its cell.
struct PlaneVote {
  static constexpr int kItems = kLanes == 1 ? 1 : 256;  // words of one row or of several
  SAGITTA_INLINE static int size(const Job& job, Step step) {
    const PlaneGrid& plane = job.tables.planes[step.round];
    return job.work.tally->skip_pass != 0 ? 0 : plane.rows * words_per_row(plane);
  }

  SAGITTA_INLINE static void run(const Job& job, Step step, int first, int end) {
    const PlaneGrid& plane = job.tables.planes[step.round];
    const int words = words_per_row(plane);
    for (int item = first; item < end;) {
      const int row = item >> (plane.bin_bits - 5);
      const int stop = std::min(end, (row + 1) * words);
      const int from = item - row * words;
      const int to = stop - row * words;
      // A track that curls early has fewer layers to spare.
      const int spare = plane.max_misses - (job.tables.layer_count - plane.reach[row] + 2) / 3;
      if (spare <= 0) vote<0>(job, plane, row, from, to);
      if (spare == 1) vote<1>(job, plane, row, from, to);
      if (spare == 2) vote<2>(job, plane, row, from, to);
      if (spare >= 3) vote<kMostMisses>(job, plane, row, from, to);
      item = stop;
    }
  }

  template <int kMisses>
  SAGITTA_INLINE static void vote(const Job& job, const PlaneGrid& plane, int row, int from, int to) {
    constexpr int kVectors = kLanes == 1 ? 1 : (kMisses < 2 ? 4 : 2);  // counters that fit the registers
    const int dropped_bits = kWordBits - plane.bin_bits;
    const int* shifted[kMaxPlaneLayers];
    int offset[kMaxPlaneLayers];
    int layers = 0;
    for (int layer = 0; layer < plane.reach[row]; ++layer) {
      const unsigned bins = (static_cast<unsigned>(plane.shift[layer * plane.rows + row]) + (1U << (dropped_bits - 1))) >> dropped_bits;
      shifted[layers] = bits_of_layer(job, layer) + bins / kWordBits;
      offset[layers] = static_cast<int>(bins % kWordBits);
      layers += job.tables.surfaces[layer].is_live;
    }
    for (int word = from; word < to; word += kVectors * kLanes) {
      Int within[kVectors][kMisses + 1];  // cells that have missed at most so many layers
      SAGITTA_UNROLL for (auto& counter : within) {
        SAGITTA_UNROLL for (Int& cells : counter) cells = -1;
      }
      for (int layer = 0; layer < layers; ++layer) {
        SAGITTA_UNROLL for (int vector = 0; vector < kVectors; ++vector) {
          const int* bits = shifted[layer] + word + static_cast<std::ptrdiff_t>(vector * kLanes);
          const Int voted = funnel(load(bits), load(bits + 1), offset[layer]);
          SAGITTA_UNROLL for (int misses = kMisses; misses > 0; --misses) {
            within[vector][misses] = (within[vector][misses] & voted) | within[vector][misses - 1];
          }
          within[vector][0] = within[vector][0] & voted;
        }
      }
      SAGITTA_UNROLL for (int vector = 0; vector < kVectors; ++vector) {
        emit(job, (row << plane.bin_bits) + (word + vector * kLanes) * kWordBits, within[vector][kMisses], first_lanes(to - word - vector * kLanes));
      }
    }
  }

  /// One seed for a short run of cells, and one for every third cell of a long one, which may hold two tracks.
  SAGITTA_INLINE static void emit(const Job& job, int first_cell, Int cells, Mask valid) {
    const Mask lit = valid & (cells != 0);
    if (none(lit)) return;
    const PerLane<int> words(cells);
    for (const int lane : LanesOf(lit)) {
      for (auto word = static_cast<unsigned>(words[lane]); word != 0;) {
        const int bit = lowest_bit(word);
        const int middle = bit + static_cast<int>((word >> bit >> 1) & 1U);
        word &= ~(7U << bit);
        const int place = reserve(job, job.work.tally->seeds, 1, job.seed_room);
        if (place < job.seed_room) job.work.seeds[place].name = first_cell + lane * kWordBits + middle;
      }
    }
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
