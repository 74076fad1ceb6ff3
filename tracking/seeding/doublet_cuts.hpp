// The quick cuts on a doublet. Two thirds of the hits in a window's bins fail them, before their errors are computed.
// The tolerances come from planning/.
#pragma once

#include "tracking/seeding/doublet_list.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// A window's tolerances, for one middle hit.
template <Method kMethod>
class DoubletCuts {
 public:
  DoubletCuts() = default;
  SAGITTA_INLINE DoubletCuts(const Job& job, const MiddleHit& middle, const LayerPairWindow& window, float side)
      : time_margin_(job.work.time != nullptr ? window.time_margin : 0), side_(side), radius_(middle.radius) {
    if (time_margin_ > 0) time_ = job.work.time[middle.hit], slowness2_ = window.slowness2;
    if constexpr (kMethod == Method::kDisplaced) {
      cross_per_length_ = middle.radius * window.max_sine;
    } else {
      const DoubletTolerances& allowed = window.tolerances;
      cross_per_length_ = allowed.half_curvature * middle.radius + allowed.kink;
      cross_per_radius_ = allowed.radial * middle.radius;
      cross_ = allowed.across * middle.radius;
      const float slope = side * (middle.z - job.tables.beam.z) * middle.per_radius;
      slope_ = slope;
      const float fan = job.tables.z0_reach * middle.per_radius;
      const float steepest = fabsf(slope) + fan;
      rise_per_length_ = fan + allowed.slope + allowed.slope_share * steepest;
      rise_ = allowed.z + allowed.z_per_slope * steepest;
    }
  }

  [[nodiscard]] SAGITTA_INLINE Mask passes(const Chords& chords) const {
    if constexpr (kMethod == Method::kDisplaced) return abs(chords.cross) < chords.length * cross_per_length_;
    return (abs(chords.cross) < (chords.length * cross_per_length_ + cross_per_radius_) * chords.radius + cross_) &
           (abs(chords.rise - chords.length * slope_) < chords.length * rise_per_length_ + rise_);
  }

  /// Where tracks go both ways, this tells one from its reverse.
  [[nodiscard]] SAGITTA_INLINE Mask leads_outwards(const Chords& chords) const {
    return (chords.radius - radius_) * side_ > 0.0F;
  }

  [[nodiscard]] SAGITTA_INLINE bool has_times() const { return time_margin_ > 0; }

  /// Whether the flight between the hits is no quicker than light and no slower than a proton, or either has no time.
  [[nodiscard]] SAGITTA_INLINE Mask is_in_time(const Chords& chords, Real time) const {
    const Real flight = (time - time_) * side_;
    const Real length2 = square(chords.length);
    const Real distance2 = square(chords.rise) + length2;
    const Real longest = flight + time_margin_;
    const Real shortest = flight - time_margin_;
    return ~((longest * abs(longest) < distance2) | (shortest * abs(shortest) > length2 * slowness2_ + distance2));
  }

 private:
  float time_margin_ = 0, side_ = 0, radius_ = 0, time_ = 0, slowness2_ = 0;
  Real cross_per_length_ = 0.0F, cross_per_radius_ = 0.0F, cross_ = 0.0F;
  Real slope_ = 0.0F, rise_per_length_ = 0.0F, rise_ = 0.0F;
};

}  // namespace sagitta::tracking::SAGITTA_LANES
