// The cells of a neighbouring layer that tracks through one place can cross.
#pragma once

#include "tracking/geometry/layer_grid.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// One run of hits in each of a few strips.
class Window {
 public:
  struct Run {
    int first, end;
  };

  Window() = default;
  /// About a place with this azimuth, or on a wall with this y and z.
  SAGITTA_INLINE Window(const Job& job, const Link& link, unsigned turn, float y, float z)
      : grid_(job.work.grids + link.layer) {
    if (job.tables.has_walls) {
      const BeamSpot& target = job.tables.beam;
      const float shadow_y = target.y + (y - target.y) * link.projection;
      const float shadow_z = target.z + (z - target.z) * link.projection;
      strip_ = strip_on_wall(*grid_, shadow_z - link.half_z);
      strips_left_ = strip_on_wall(*grid_, shadow_z + link.half_z) - strip_ + 1;
      first_cell_ = cell_on_wall(*grid_, shadow_y - link.half_y);
      last_cell_ = cell_on_wall(*grid_, shadow_y + link.half_y);
      return;
    }
    strip_ = strip_of(*grid_, turn - link.half_turn);
    const int span = strip_of(*grid_, turn + link.half_turn) - strip_;
    strips_left_ = (span < 0 ? span + grid_->strips : span) + 1;
    first_cell_ = cell_along(*grid_, link.low);
    last_cell_ = cell_along(*grid_, link.high);
  }

  [[nodiscard]] SAGITTA_INLINE bool is_done() const { return strips_left_ == 0; }

  SAGITTA_INLINE Run next_run(const Workspace& work) {
    const int* starts =
        work.cell_start + grid_->first_cell + static_cast<std::ptrdiff_t>(strip_ * grid_->cells_per_strip);
    strip_ = strip_ + 1 == grid_->strips ? 0 : strip_ + 1;
    --strips_left_;
    return {starts[first_cell_], starts[last_cell_ + 1]};
  }

  /// The hits of the runs that are left, used or not.
  [[nodiscard]] SAGITTA_INLINE int hits(const Workspace& work) const {
    int total = 0;
    for (Window rest = *this; !rest.is_done();) {
      const Run run = rest.next_run(work);
      total += run.end - run.first;
    }
    return total;
  }

 private:
  const LayerGrid* grid_ = nullptr;
  int strip_ = 0, strips_left_ = 0, first_cell_ = 0, last_cell_ = 0;
};

}  // namespace sagitta::tracking::SAGITTA_LANES
