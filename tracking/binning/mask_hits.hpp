// Leaves out the hits that no particle made: copies of another hit, and those of noisy modules. They get the bin of
// the dead layers, for the second sorting.
#pragma once

#include "tracking/binning/bin_runs.hpp"
#include "tracking/binning/config.hpp"
#include "tracking/simd/atomics.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// Of hits at one point the first in the input stays. Strips are exempt, since two particles often share one.
struct MaskRepeatedHits {
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return sorted_hits(job); }

  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const Workspace& work = job.work;
    const Int before = choose(first_lanes(end - first), load(work.place_in_bin + first), 0);
    // On any kind of layer y and z tell nearly all hits apart.
    const Real y = load(work.y + first);
    const Real z = load(work.z + first);
    Mask is_near = all_lanes_if(false);
    for (int back = 1; back <= BinningConfig::kMaxHitsPerBin && any(before >= back); ++back)
      is_near |= (before >= back) & (abs(load(work.y + first - back) - y) + abs(load(work.z + first - back) - z) <
                                     4 * BinningConfig::kRepeatDistance);
    for (const int lane : LanesOf(is_near)) {
      if (!is_copy(job, first + lane)) continue;
      work.is_used[first + lane] = 1;
      work.input_bin[work.source[first + lane]] = job.bin_count + 1;
      Atomics{job.shared}.add(work.counters->hits_repeated, 1);
    }
  }

  SAGITTA_INLINE static bool is_copy(const Job& job, int hit) {
    const Workspace& work = job.work;
    const int own = work.source[hit];
    const int bin = work.input_bin[own];
    const Surface& surface = job.tables.surfaces[work.layer[hit]];
    if (surface.is_coarse != 0 || surface.has_strip_modules != 0 ||
        work.bin_start[bin + 1] - work.bin_start[bin] > BinningConfig::kMaxHitsPerBin)
      return false;
    const float distance = job.tables.hit_model.repeat_distance;
    const float reach2 = std::min(distance * distance, surface.var_rphi / BinningConfig::kVariancePerRepeatDistance2);
    for (int place = work.bin_start[bin]; place < hit; ++place) {
      const int other = work.source[place];
      const float x = work.input_x[own] - work.input_x[other];
      const float y = work.input_y[own] - work.input_y[other];
      const float z = work.input_z[own] - work.input_z[other];
      if (x * x <= reach2 && y * y <= reach2 && z * z <= reach2) return true;
    }
    return false;
  }
};

/// A particle that crosses a layer crosses its neighbours too, so a bin cannot have far more hits than their windows.
struct MaskNoisyBins {
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) {
    return job.work.counters->has_full_bin != 0 && sorted_hits(job) > 0 ? job.bin_count : 0;
  }

  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const Workspace& work = job.work;
    const Int hits = load(work.bin_start + first + 1) - load(work.bin_start + first);
    for (const int lane : LanesOf((hits > BinningConfig::kNoisyBinHits) & first_lanes(end - first))) {
      const int begin = work.bin_start[first + lane];
      const int stop = work.bin_start[first + lane + 1];
      // The same one on any device, also in a bin that is too full to be ordered.
      int earliest = begin;
      for (int hit = begin; hit < stop; ++hit) earliest = work.source[hit] < work.source[earliest] ? hit : earliest;
      if (stop - begin <= BinningConfig::kNoisyBinHits + BinningConfig::kNoisyBinFactor * hits_beside(job, earliest))
        continue;
      int masked = 0;
      for (int hit = begin; hit < stop; ++hit) {
        masked += 1 - work.is_used[hit];
        work.input_bin[work.source[hit]] = job.bin_count + 1;
      }
      Atomics{job.shared}.add(work.counters->hits_noisy, masked);
    }
  }

  /// The fewest in the windows of any neighbour, since a noisy module may have another beside it. A layer without
  /// hits may have been left out of the file, and says nothing.
  SAGITTA_INLINE static int hits_beside(const Job& job, int hit) {
    const Workspace& work = job.work;
    int most = -1;  // of either direction
    for (int heading = 0; heading < job.tables.headings; ++heading) {
      const Slice& slice = job.tables.slices[job.tables.passes[heading].first_slice + work.slice[hit]];
      const LayerPairWindow* const windows = job.tables.windows + slice.first_window;
      const int count = slice.inner_windows + slice.outer_windows;
      int fewest = -1;
      // Windows on one side that skip as many layers are alternatives, such as a barrel and a disc, so their hits add
      // up.
      for (int window = 0, hits = -1; window < count; ++window) {
        if (hits_in(job, windows[window].layer) > 0) {
          const BinRuns bin_runs(job, windows[window], static_cast<unsigned>(work.phi_fixed[hit]), work.y[hit],
                                 work.z[hit]);
          hits = std::max(hits, 0) + bin_runs.hits(work);
        }
        if (window + 1 != count && window + 1 != slice.inner_windows &&
            (windows[window + 1].hole_cost > 0) == (windows[window].hole_cost > 0))
          continue;
        if (hits >= 0 && (fewest < 0 || hits < fewest)) fewest = hits;
        hits = -1;
      }
      most = std::max(most, fewest);
    }
    // With nothing to compare, a bin is noisy if it would otherwise fail the event.
    return most < 0 ? (BinningConfig::kMaxHitsPerBin - BinningConfig::kNoisyBinHits) / BinningConfig::kNoisyBinFactor
                    : most;
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
