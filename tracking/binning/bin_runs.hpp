// The bins of a neighbouring layer that tracks through one place can cross.
#pragma once

#include "tracking/geometry/layer_grid.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// One run of hits in each of a few phi bins.
class BinRuns {
 public:
  struct Run {
    int first, end;
  };

  BinRuns() = default;
  /// About a place with this azimuth, or on a plane with this y and z.
  SAGITTA_INLINE BinRuns(const Job& job, const LayerPairWindow& window, unsigned phi_fixed, float y, float z)
      : grid_(job.work.grids + window.layer) {
    if (job.tables.has_walls) {
      const BeamSpot& target = job.tables.beam;
      const float shadow_y = target.y + (y - target.y) * window.projection;
      const float shadow_z = target.z + (z - target.z) * window.projection;
      phi_bin_ = phi_bin_on_plane(*grid_, shadow_z - window.half_z);
      phi_bins_left_ = phi_bin_on_plane(*grid_, shadow_z + window.half_z) - phi_bin_ + 1;
      first_v_bin_ = bin_on_plane(*grid_, shadow_y - window.half_y);
      last_v_bin_ = bin_on_plane(*grid_, shadow_y + window.half_y);
      return;
    }
    phi_bin_ = phi_bin_of(*grid_, phi_fixed - window.half_phi_fixed);
    const int span = phi_bin_of(*grid_, phi_fixed + window.half_phi_fixed) - phi_bin_;
    phi_bins_left_ = (span < 0 ? span + grid_->phi_bins : span) + 1;
    first_v_bin_ = v_bin_of(*grid_, window.low);
    last_v_bin_ = v_bin_of(*grid_, window.high);
  }

  [[nodiscard]] SAGITTA_INLINE bool is_done() const { return phi_bins_left_ == 0; }

  SAGITTA_INLINE Run next_run(const Workspace& work) {
    const int* starts = work.bin_start + grid_->first_bin + static_cast<std::ptrdiff_t>(phi_bin_ * grid_->v_bins);
    phi_bin_ = phi_bin_ + 1 == grid_->phi_bins ? 0 : phi_bin_ + 1;
    --phi_bins_left_;
    return {starts[first_v_bin_], starts[last_v_bin_ + 1]};
  }

  /// The hits of the runs that are left, used or not.
  [[nodiscard]] SAGITTA_INLINE int hits(const Workspace& work) const {
    int total = 0;
    for (BinRuns rest = *this; !rest.is_done();) {
      const Run run = rest.next_run(work);
      total += run.end - run.first;
    }
    return total;
  }

 private:
  const LayerGrid* grid_ = nullptr;
  int phi_bin_ = 0, phi_bins_left_ = 0, first_v_bin_ = 0, last_v_bin_ = 0;
};

}  // namespace sagitta::tracking::SAGITTA_LANES
