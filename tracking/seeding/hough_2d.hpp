// The Hough transform of the transverse plane, one bit for each cell.
//
// At one curvature all hits of a layer are shifted in azimuth by the same angle. So each layer is a bitset of
// azimuth, and a row of the accumulator is those bitsets, shifted and summed by a bit-sliced counter. It counts
// layers, not hits, and takes the same time for any number of them.
//
// Neighbouring bins lie in neighbouring words, and a word's 32 bits are 32 sectors of the circle. With the words
// continued past both ends of a sector, a shift is only an offset to a load.
#pragma once

#include "tracking/data/lists.hpp"
#include "tracking/geometry/layer_grid.hpp"
#include "tracking/seeding/config.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// The first word of a layer's sector.
SAGITTA_INLINE int* sector_of(const Job& job, const Hough2DGrid& hough, int layer) {
  return job.work.layer_bits + static_cast<std::ptrdiff_t>(layer * hough.words_per_layer() + hough.overhang);
}

/// The words of a layer or a row that one item takes.
inline constexpr int kBlock = kLanes == 1 ? 16 : 256;
SAGITTA_INLINE int block_words(const Hough2DGrid& hough) { return std::min(hough.sector_words(), int{kBlock}); }
SAGITTA_INLINE int blocks_per_row(const Hough2DGrid& hough) { return std::max(hough.sector_words() / kBlock, 1); }

struct OnLayerBlocks {
  static constexpr bool kScatters = true;
  static constexpr int kItems = 1;
  SAGITTA_INLINE static int size(const Job& job, Step step) {
    return job.tables.layer_count * blocks_per_row(job.tables.hough_2d[step.round]);
  }
};

struct ClearLayerBits : OnLayerBlocks {
  SAGITTA_INLINE static void run(const Job& job, Step step, int item, int /*end*/) {
    const Hough2DGrid hough = job.tables.hough_2d[step.round];
    const int layer = item / blocks_per_row(hough);
    const int first = item % blocks_per_row(hough) * kBlock;
    int* const words = sector_of(job, hough, layer) + first;
    for (int word = 0; word < block_words(hough); ++word) words[word] = 0;
    if (first == 0) job.work.counters->marked_bins[layer] = 0;
  }
};

/// Sets the bins whose middles lie within the vote of a free hit.
struct MarkBins {
  static constexpr bool kScatters = true;
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return indexed_hits(job); }

  SAGITTA_INLINE static void run(const Job& job, Step step, int first, int end) {
    const Hough2DGrid hough = job.tables.hough_2d[step.round];
    const int dropped_bits = 32 - hough.bin_bits;
    const int sector_bits = hough.bin_bits - 5;
    const Atomics atomics{job.shared};
    for (const int lane : LanesOf((load(job.work.is_used + first) == 0) & first_lanes(end - first))) {
      const int layer = job.work.layer[first + lane];
      const auto half_width = static_cast<unsigned>(hough.half_width[layer]);
      const unsigned first_bin =
          (static_cast<unsigned>(job.work.phi_fixed[first + lane]) - half_width + (1U << (dropped_bits - 1))) >>
          dropped_bits;
      int* const words = sector_of(job, hough, layer);
      for (unsigned bin = first_bin, stop = first_bin + (2 * half_width >> dropped_bits); bin != stop; ++bin) {
        atomics.set_bits(words[bin & ((1U << sector_bits) - 1)], static_cast<int>(1U << (bin >> sector_bits & 31)));
      }
    }
  }
};

/// Continues a layer's words past the ends of the sector, where the next sector's bins are one bit further.
struct ContinueSectors : OnLayerBlocks {
  SAGITTA_INLINE static void run(const Job& job, Step step, int item, int /*end*/) {
    const Hough2DGrid hough = job.tables.hough_2d[step.round];
    const int length = hough.sector_words();
    const int layer = item / blocks_per_row(hough);
    const int first = item % blocks_per_row(hough) * kBlock;
    const int end = first + block_words(hough);
    int* const words = sector_of(job, hough, layer);
    int marked = 0;
    for (int word = first; word < end; ++word) marked += bits_set(words[word]);
    Atomics{job.shared}.add(job.work.counters->marked_bins[layer], marked);
    for (int word = first; word < end; word += kLanes) {
      Int after = load(words + word);
      Int before = after;
      for (int place = word + length; place < length + hough.overhang; place += length)
        store(after = (after >> 1) | (after << 31), words + place);
      for (int place = word - length; place >= -hough.overhang; place -= length)
        store(before = (before << 1) | (before >> 31), words + place);
    }
  }
};

/// Computes from the layers' occupancy how many cells chance fills, and skips the round if tracks would be lost among
/// them.
struct WeighOccupancy {
  static constexpr int kItems = 1;
  SAGITTA_INLINE static int size(const Job& /*job*/, Step /*step*/) { return 1; }

  SAGITTA_INLINE static void run(const Job& job, Step step, int /*first*/, int /*end*/) {
    const Hough2DGrid& hough = job.tables.hough_2d[step.round];
    Counters& counters = *job.work.counters;
    const auto bins = static_cast<float>(1 << hough.bin_bits);
    float with_misses[kMostMisses + 1] = {1};  // the chance that a cell misses exactly so many layers
    for (int layer = 0; layer < job.tables.layer_count; ++layer) {
      if (job.tables.surfaces[layer].is_live == 0) continue;
      const float occupancy = static_cast<float>(counters.marked_bins[layer]) / bins;
      for (int misses = kMostMisses; misses > 0; --misses) {
        with_misses[misses] = with_misses[misses] * occupancy + with_misses[misses - 1] * (1 - occupancy);
      }
      with_misses[0] *= occupancy;
    }
    float chance = 0;
    for (int misses = 0; misses <= hough.max_misses; ++misses) chance += with_misses[misses];
    const float tracks = static_cast<float>(indexed_hits(job)) / static_cast<float>(job.tables.live_layers);
    const float chance_peaks = chance * static_cast<float>(hough.rows) * bins;
    const bool is_crowded = chance_peaks > SeedingConfig::kTrustedPeaksPerTrack * tracks;
    const bool is_unsearchable = chance > SeedingConfig::kUnsearchableOccupancy;
    if (step.round == 0) counters.status_flags |= (is_crowded ? kSaturated : 0) | (is_unsearchable ? kUnsearchable : 0);
    counters.skip_pass = is_unsearchable || (step.round > 0 && is_crowded) ? 1 : 0;
    if (step.round == 0 && indexed_hits(job) > 0)
      counters.chance_peaks = chance_by_sector(job, hough) * static_cast<float>(hough.rows) * bins;
  }

  /// The chance that a cell has every layer, with the hits as unevenly spread in azimuth as they are.
  SAGITTA_INLINE static float chance_by_sector(const Job& job, const Hough2DGrid& hough) {
    constexpr int kSectorBits = 5;
    constexpr int kSectors = 1 << kSectorBits;
    float chances[kSectors];
    for (int first = 0; first < kSectors; first += kLanes) {
      const Int sector = lane_numbers() + first;
      Real chance = 1.0F;
      for (int layer = 0; layer < job.tables.layer_count; ++layer) {
        if (job.tables.surfaces[layer].is_live == 0) continue;
        const LayerGrid& grid = job.work.grids[layer];
        const auto hits_before = [&](Int edge) SAGITTA_LAMBDA {
          return gather(job.work.bin_start + grid.first_bin, (edge * grid.phi_bins) >> kSectorBits);
        };
        const float share_per_hit = static_cast<float>(hough.half_width[layer]) * (2 * kSectors / 4294967296.0F);
        const Real mean = to_real(hits_before(sector + 1) - hits_before(sector)) * share_per_hit;
        chance = chance * Real(mean / (mean * 0.6F + 1.0F));  // near 1 - exp(-mean) until both are near 1
      }
      store(min(chance, 1.0F), chances + first);
    }
    float sum = 0;
    for (const float chance : chances) sum += chance;
    return sum / kSectors;
  }
};

/// Makes seeds of the runs of cells in which few enough layers are missing.
struct Hough2DVote {
  static constexpr int kItems = 1;
  static constexpr int kBefore = 7;  // words before a block, to see where runs begin
  static constexpr int kVectors = kLanes == 1 ? 8 : 3;
  /// On the GPU each thread has one in shared memory; an odd size keeps the threads in different banks.
  struct Scratch {
    int cells[(kBefore + kBlock + kVectors * kLanes) / (kVectors * kLanes) * (kVectors * kLanes) + 1];
  };

  SAGITTA_INLINE static int size(const Job& job, Step step) {
    const Hough2DGrid& hough = job.tables.hough_2d[step.round];
    return job.work.counters->skip_pass != 0 ? 0 : hough.rows * blocks_per_row(hough);
  }

  SAGITTA_INLINE static void run(const Job& job, Step step, int item, int /*end*/, Scratch& accumulator) {
    const Hough2DGrid& hough = job.tables.hough_2d[step.round];
    // The same block of neighbouring rows reads neighbouring words, which suits a GPU's threads.
    const int row = item % hough.rows;
    const int first_word = item / hough.rows * kBlock;
    const int words = block_words(hough);
    const int* shifted[kMaxLayers2D];
    int layers = 0;
    for (int layer = 0; layer < hough.reach[row]; ++layer) {
      const int dropped_bits = 32 - hough.bin_bits;
      const int bins = (hough.shifts[layer * hough.rows + row].shift + (1 << (dropped_bits - 1))) >> dropped_bits;
      shifted[layers] = sector_of(job, hough, layer) + (first_word + bins - kBefore);
      layers += job.tables.surfaces[layer].is_live;
    }
    // A track that curls early has fewer layers to spare.
    const int spare = hough.max_misses - (job.tables.layer_count - hough.reach[row] + 2) / 3;
    if (spare <= 0) sum_layers<0>(shifted, layers, kBefore + words + 1, accumulator.cells);
    if (spare == 1) sum_layers<1>(shifted, layers, kBefore + words + 1, accumulator.cells);
    if (spare == 2) sum_layers<2>(shifted, layers, kBefore + words + 1, accumulator.cells);
    if (spare >= 3) sum_layers<kMostMisses>(shifted, layers, kBefore + words + 1, accumulator.cells);
    for (int word = 0; word < words; word += kLanes) {
      emit(job, hough, (row << hough.bin_bits) + first_word + word, accumulator.cells + kBefore + word);
    }
  }

  template <int kMisses>
  SAGITTA_INLINE static void sum_layers(const int* const* shifted, int layers, int words, int* cells) {
    for (int word = 0; word < words; word += kVectors * kLanes) {
      Int within[kVectors][kMisses + 1];  // cells that have missed at most so many layers
      SAGITTA_UNROLL for (auto& counter : within) { SAGITTA_UNROLL for (Int& filled : counter) filled = -1; }
      for (int layer = 0; layer < layers; ++layer) {
        SAGITTA_UNROLL for (int vector = 0; vector < kVectors; ++vector) {
          const Int voted = load(shifted[layer] + (word + vector * kLanes));
          SAGITTA_UNROLL for (int misses = kMisses; misses > 0; --misses) {
            within[vector][misses] = (within[vector][misses] & voted) | within[vector][misses - 1];
          }
          within[vector][0] = within[vector][0] & voted;
        }
      }
      SAGITTA_UNROLL for (int vector = 0; vector < kVectors; ++vector)
          store(within[vector][kMisses], cells + (word + vector * kLanes));
    }
  }

  /// One seed for a short run of cells, and one for every third or fourth cell of a long one, which may be two tracks.
  SAGITTA_INLINE static void emit(const Job& job, const Hough2DGrid& hough, int first_cell, const int* cells) {
    const Int filled = load(cells);
    if (none(filled != 0)) return;
    const auto empty = [&](int offset) SAGITTA_LAMBDA { return Int(-1) - load(cells + offset); };
    const Int two = filled & load(cells - 1);
    const Int five = two & load(cells - 2) & load(cells - 3) & load(cells - 4);
    const Int eight = five & load(cells - 5) & load(cells - 6) & load(cells - 7);
    const Int peaks = (filled & empty(-1) & empty(1)) | (two & empty(-2)) | (five & empty(-5)) |
                      choose(((lane_numbers() + first_cell) & 3) == 0, eight, 0);
    const PerLane<int> words(peaks);
    for (const int lane : LanesOf(peaks != 0)) {
      int place = reserve(job, job.work.counters->seeds, bits_set(words[lane]), job.seed_capacity);
      for (auto word = static_cast<unsigned>(words[lane]); word != 0 && place < job.seed_capacity; word &= word - 1) {
        job.work.peak_cells[place++] = first_cell + lane + lowest_bit(word) * hough.sector_words();
      }
    }
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
