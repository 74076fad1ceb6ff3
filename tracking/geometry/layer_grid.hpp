// From a place on a layer to its bin. Binning and every search must round alike, so they share this.
#pragma once

#include <algorithm>

#include "tracking/data/workspace.hpp"
#include "tracking/simd/math.hpp"
#include "tracking/simd/records.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

struct GridLanes {
  Int first_bin, phi_bins, v_bins;
  Real low, v_bins_per_mm;

  SAGITTA_INLINE explicit GridLanes(const Records<LayerGrid>& grid)
      : first_bin(grid[&LayerGrid::first_bin]),
        phi_bins(grid[&LayerGrid::phi_bins]),
        v_bins(grid[&LayerGrid::v_bins]),
        low(grid[&LayerGrid::low]),
        v_bins_per_mm(grid[&LayerGrid::v_bins_per_mm]) {}

  [[nodiscard]] SAGITTA_INLINE Int phi_bin_of(Int phi_fixed) const { return ((phi_fixed >> 16) * phi_bins) >> 16; }
  [[nodiscard]] SAGITTA_INLINE Int phi_bin_start(Int phi_bin) const { return first_bin + phi_bin * v_bins; }
  [[nodiscard]] SAGITTA_INLINE Int v_bin_of(Real v) const {
    return truncate(clamp((v - low) * v_bins_per_mm, 0.0F, to_real(v_bins - 1)));
  }
};

SAGITTA_INLINE int phi_bin_of(const LayerGrid& grid, unsigned phi_fixed) {
  return static_cast<int>(((phi_fixed >> 16) * static_cast<unsigned>(grid.phi_bins)) >> 16);
}

SAGITTA_INLINE int v_bin_of(const LayerGrid& grid, float v) {
  return static_cast<int>(std::clamp((v - grid.low) * grid.v_bins_per_mm, 0.0F, static_cast<float>(grid.v_bins - 1)));
}

/// The bins that a seeding window covers. The phi bins may wrap around.
struct WindowBins {
  int first_phi_bin, phi_bins;
  int first_v_bin, last_v_bin;
};

/// Those that each lane's road covers.
struct RoadBins {
  Int first_phi_bin, last_phi_bin;
  Int first_v_bin, v_bins_end;
  Real area_per_mm2;  ///< the grid's own area there, in radians times its v
};

/// A hit's coordinates in the grid of its layer.
struct GridPlace {
  Int phi_fixed;
  Real v;
};

SAGITTA_INLINE int first_hit_of(const Job& job, int layer) {
  return job.work.bin_start[layer < job.tables.layer_count ? job.work.grids[layer].first_bin : job.bin_count];
}

SAGITTA_INLINE int hits_in(const Job& job, int layer) {
  return first_hit_of(job, layer + 1) - first_hit_of(job, layer);
}

SAGITTA_INLINE Int hits_in(const Job& job, Int layer) {
  const PerLane<int> layer_of(layer);
  if (none(layer != layer_of[0])) return hits_in(job, layer_of[0]);
  PerLane<int> hits;
  for (int lane = 0; lane < kLanes; ++lane) hits.of[lane] = hits_in(job, layer_of[lane]);
  return load(hits.of);
}

/// The hits on live layers. The others are sorted behind them and never looked at.
SAGITTA_INLINE int sorted_hits(const Job& job) {
  return (job.work.counters->status_flags & kBadInput) != 0 ? 0 : job.work.bin_start[job.bin_count];
}

/// The same, or none if the event fails for an overfull bin.
SAGITTA_INLINE int indexed_hits(const Job& job) {
  return (job.work.counters->status_flags & kOverfullBin) != 0 ? 0 : sorted_hits(job);
}

}  // namespace sagitta::tracking::SAGITTA_LANES
