// From a place on a layer to its bin. The index and all that search it must round alike, so they share this.
#pragma once

#include <algorithm>

#include "tracking/data/workspace.hpp"
#include "tracking/simd/math.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// Reads a field of each lane's record; with one load when all lanes have the same record, as they mostly do.
template <class Record>
class Records {
 public:
  SAGITTA_INLINE Records(const Record* records, Int index)
      : index_(index), records_(records), first_(PerLane<int>(index)[0]), same_(none(index != first_)) {}
  SAGITTA_INLINE Records(const Record* records, int index)
      : index_(index), records_(records), first_(index), same_(true) {}

  SAGITTA_INLINE Real operator[](float Record::* field) const {
    return same_ ? Real(records_[first_].*field) : gather(records_, field, index_);
  }
  SAGITTA_INLINE Int operator[](int Record::* field) const {
    return same_ ? Int(records_[first_].*field) : gather(records_, field, index_);
  }

 private:
  Int index_;
  const Record* records_;
  int first_;
  bool same_;
};

/// Hits crowd near the beam on a plane, so its bins are even in this, which runs from -1 to 1 over the plane.

inline constexpr float kWarpedScale = (kWarpLengthsPerPlane + 1) / kWarpLengthsPerPlane;

SAGITTA_INLINE Real warped(Real coordinate, Real warp_length) {
  return coordinate * kWarpedScale / (abs(coordinate) + warp_length);
}
SAGITTA_INLINE Real warped_per_mm(Real coordinate, Real warp_length) {
  return warp_length * kWarpedScale / square(abs(coordinate) + warp_length);
}
/// A plane's z in the place of an azimuth, which never wraps.
SAGITTA_INLINE Int phi_fixed_on_plane(Real z, Real warp_length) {
  return truncate(clamp(warped(z, warp_length) * 32768.0F + 32768.0F, 0.0F, 65535.0F)) << 16;
}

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

SAGITTA_INLINE int phi_bin_on_plane(const LayerGrid& grid, float z) {
  return phi_bin_of(grid, static_cast<unsigned>(PerLane<int>(phi_fixed_on_plane(z, grid.warp_length))[0]));
}

SAGITTA_INLINE int bin_on_plane(const LayerGrid& grid, float y) {
  return v_bin_of(grid, PerLane<float>(warped(y, grid.warp_length))[0]);
}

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

/// Hits that lie on no live layer are sorted behind all others and never looked at.
SAGITTA_INLINE int sorted_hits(const Job& job) {
  return (job.work.counters->status_flags & kNotFinite) != 0 ? 0 : job.work.bin_start[job.bin_count];
}

/// Those that tracks are looked for in.
SAGITTA_INLINE int indexed_hits(const Job& job) {
  return (job.work.counters->status_flags & kOverfullBin) != 0 ? 0 : sorted_hits(job);
}

}  // namespace sagitta::tracking::SAGITTA_LANES
