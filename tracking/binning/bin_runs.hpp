// The bins of a neighbouring layer that tracks through one place can cross.
#pragma once

#include "tracking/geometry/surface_kinds.hpp"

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
    left_ = with_kind(job.tables, [&](auto kind) SAGITTA_LAMBDA {
      return kind.window_bins(job.tables, *grid_, window, phi_fixed, y, z);
    });
  }

  [[nodiscard]] SAGITTA_INLINE bool is_done() const { return left_.phi_bins == 0; }

  SAGITTA_INLINE Run next_run(const Workspace& work) {
    const int* starts =
        work.bin_start + grid_->first_bin + static_cast<std::ptrdiff_t>(left_.first_phi_bin * grid_->v_bins);
    left_.first_phi_bin = left_.first_phi_bin + 1 == grid_->phi_bins ? 0 : left_.first_phi_bin + 1;
    --left_.phi_bins;
    return {starts[left_.first_v_bin], starts[left_.last_v_bin + 1]};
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
  WindowBins left_{};  ///< those that `next_run` has not given yet
};

}  // namespace sagitta::tracking::SAGITTA_LANES
