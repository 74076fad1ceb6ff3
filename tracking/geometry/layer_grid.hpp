// From a place on a layer to its cell. The index and all that search it must round alike, so they share this.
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

/// Hits crowd near the beam on a wall, so its cells are even in this, which runs from -1 to 1 over the wall.

inline constexpr float kSqueezedScale = (kFociPerWall + 1) / kFociPerWall;

SAGITTA_INLINE Real squeezed(Real coordinate, Real focus) {
  return coordinate * kSqueezedScale / (abs(coordinate) + focus);
}
SAGITTA_INLINE Real squeezed_per_mm(Real coordinate, Real focus) {
  return focus * kSqueezedScale / square(abs(coordinate) + focus);
}
/// A wall's z in the place of an azimuth, which never wraps.
SAGITTA_INLINE Int turn_on_wall(Real z, Real focus) {
  return truncate(clamp(squeezed(z, focus) * 32768.0F + 32768.0F, 0.0F, 65535.0F)) << 16;
}

struct GridLanes {
  Int first_cell, strips, cells_per_strip;
  Real low, cells_per_mm;

  SAGITTA_INLINE explicit GridLanes(const Records<LayerGrid>& grid)
      : first_cell(grid[&LayerGrid::first_cell]),
        strips(grid[&LayerGrid::strips]),
        cells_per_strip(grid[&LayerGrid::cells_per_strip]),
        low(grid[&LayerGrid::low]),
        cells_per_mm(grid[&LayerGrid::cells_per_mm]) {}

  [[nodiscard]] SAGITTA_INLINE Int strip_of(Int turn) const { return ((turn >> 16) * strips) >> 16; }
  [[nodiscard]] SAGITTA_INLINE Int strip_start(Int strip) const { return first_cell + strip * cells_per_strip; }
  [[nodiscard]] SAGITTA_INLINE Int cell_along(Real v) const {
    return truncate(clamp((v - low) * cells_per_mm, 0.0F, to_real(cells_per_strip - 1)));
  }
};

SAGITTA_INLINE int strip_of(const LayerGrid& grid, unsigned turn) {
  return static_cast<int>(((turn >> 16) * static_cast<unsigned>(grid.strips)) >> 16);
}

SAGITTA_INLINE int cell_along(const LayerGrid& grid, float v) {
  return static_cast<int>(
      std::clamp((v - grid.low) * grid.cells_per_mm, 0.0F, static_cast<float>(grid.cells_per_strip - 1)));
}

SAGITTA_INLINE int strip_on_wall(const LayerGrid& grid, float z) {
  return strip_of(grid, static_cast<unsigned>(PerLane<int>(turn_on_wall(z, grid.focus))[0]));
}

SAGITTA_INLINE int cell_on_wall(const LayerGrid& grid, float y) {
  return cell_along(grid, PerLane<float>(squeezed(y, grid.focus))[0]);
}

SAGITTA_INLINE int first_hit_of(const Job& job, int layer) {
  return job.work.cell_start[layer < job.tables.layer_count ? job.work.grids[layer].first_cell : job.cell_count];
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
  return (job.work.tally->trouble & kNotFinite) != 0 ? 0 : job.work.cell_start[job.cell_count];
}

/// Those that tracks are looked for in.
SAGITTA_INLINE int indexed_hits(const Job& job) {
  return (job.work.tally->trouble & kCrowdedCell) != 0 ? 0 : sorted_hits(job);
}

}  // namespace sagitta::tracking::SAGITTA_LANES
