// The hits of a layer near a predicted crossing.
#pragma once

#include <climits>

#include "tracking/fitting/kalman.hpp"
#include "tracking/simd/atomics.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

class Road {
 public:
  /// Covers every hit with a chi2 below `gate`, at any depth of the layer.
  SAGITTA_INLINE Road(const Job& job, const TrackState& state, const Records<Surface>& surface,
                      const Records<LayerGrid>& grid, const Crossing& crossing, const ResidualCovariance& covariance,
                      Real depth, float gate)
      : grid_(grid) {
    constexpr float kWidestTurn = 0.5F;
    const Real side = sqrt(covariance.var_side * gate);
    const Real height = sqrt(covariance.var_height * gate);
    const Real sine = abs(crossing.sine);
    // How far along the track a hit inside the gate can lie.
    const Real along = (depth + select(crossing.is_disc, height, side * sine)) * crossing.obliquity;
    if (job.tables.has_walls) {
      cover_plane(state.at, (side + depth * sine) * crossing.obliquity, height + abs(state.slope) * along,
                  grid[&LayerGrid::warp_length]);
      return;
    }
    const Real half_phi = (side + along * sine) * crossing.per_radius;
    const Real half_v = select(crossing.is_disc, along + side * sine, height + abs(state.slope) * along);
    const Real v = select(surface[&Surface::is_disc] != 0, state.at.radius2() * crossing.per_radius, state.at.z);
    first_v_bin_ = grid_.v_bin_of(v - half_v);
    v_bins_end_ = grid_.v_bin_of(v + half_v) + 1;
    const Int phi_fixed = to_phi_fixed(atan2(state.at.y - job.tables.beam.y, state.at.x - job.tables.beam.x));
    const Int spread = to_phi_fixed(clamp(half_phi, 0.0F, kWidestTurn));
    first_phi_bin_ = grid_.phi_bin_of(phi_fixed - spread);
    last_phi_bin_ = grid_.phi_bin_of(phi_fixed + spread);
    stretch_ = crossing.per_radius;
  }

  /// The bins next to the road.
  struct Surroundings {
    Real density;  ///< hits per square mm
    Int hits;
  };

  [[nodiscard]] SAGITTA_INLINE Real density(const Job& job) const { return surroundings(job).density; }

  [[nodiscard]] SAGITTA_INLINE Surroundings surroundings(const Job& job) const {
    if (!job.tables.measures_z) {
      // In the plane a phi bin is one bin, too small to tell. The hits that tracks have left are spread evenly.
      const float per_layer = static_cast<float>(indexed_hits(job)) / static_cast<float>(job.tables.live_layers);
      const float left = std::max(per_layer - static_cast<float>(job.work.counters->tracks), per_layer / 8);
      return {Real(grid_.v_bins_per_mm * stretch_) * (left / kTwoPi), tuning::kHitsOfWorkingLayer};
    }
    constexpr int kReach = 12;
    const Int low = max(first_v_bin_ - kReach, 0);
    const Int high = min(v_bins_end_ + kReach, grid_.v_bins);
    const Int phi_bin = grid_.phi_bin_start(first_phi_bin_);
    const Int hits = gather(job.work.bin_start, phi_bin + high) - gather(job.work.bin_start, phi_bin + low);
    return {
        Real(to_real(max(hits, 1) * grid_.phi_bins) * grid_.v_bins_per_mm) * stretch_ / (to_real(high - low) * kTwoPi),
        hits};
  }

  /// Calls `visit(hit, present)` until every searching lane has seen its hits.
  template <class Visit>
  SAGITTA_INLINE void for_each_hit(const Job& job, Mask searching, Visit visit) const {
    for_each_run(job, searching, [&](Int hit, Int end) __attribute__((always_inline)) {
      SAGITTA_KEEP_LOOP for (; any(hit < end); hit += 1) visit(choose(hit < end, hit, 0), hit < end);
    });
  }

  struct Nearest {
    Int hit;  ///< or -1
    Real chi2;
  };

  /// The hit with the least chi2, to three digits. A used hit's counts as `used_chi2` more, which is alike in all
  /// lanes. Roads differ much in their hits, so they are taken one by one, with a run of hits in the lanes.
  [[nodiscard]] SAGITTA_INLINE Nearest nearest_hit(const Job& job, Mask searching, const Prediction& prediction,
                                                   Real used_chi2) const {
    // A hit's place in its run replaces the last bits of its chi2, so that one minimum finds both.
    constexpr int kPlace = tuning::kMaxHitsPerWindow - 1;
    const Workspace& work = job.work;
    const Int gate = to_bits(tuning::kRoadChi2) & ~kPlace;
    Int best = -1;
    Int least = gate;
    for_each_run(job, searching, [&](Int first, Int end) __attribute__((always_inline)) {
      const PerLane<int> first_of(first);
      const PerLane<int> length_of(end - first);
      PerLane<int> least_of(gate);
      for (const int lane : LanesOf(first < end)) {
        const Prediction own = prediction.of_lane(lane);
        Int keys = gate;
        Int place = lane_numbers();
        SAGITTA_KEEP_LOOP for (int hit = first_of[lane]; hit < first_of[lane] + length_of[lane]; hit += kLanes) {
          const Real chi2 = own.chi2(own.residual({load(work.x + hit), load(work.y + hit), load(work.z + hit)})) +
                            select(load(work.round + hit) == kUsed, used_chi2, 0.0F);
          keys = min(keys, (to_bits(chi2) & (INT_MAX - kPlace)) | place | choose(place < length_of[lane], 0, gate));
          place += kLanes;
        }

        least_of.of[lane] = least_of_lanes(keys);
      }
      const Int key = load(least_of.of);
      best = choose(key < least, first + (key & kPlace), best);
      least = min(key, least);
    });
    return {best, from_bits(least & ~kPlace)};
  }

 private:
  /// Calls `visit(first, end)` with each lane's hits in one phi bin after another.
  template <class Visit>
  SAGITTA_INLINE void for_each_run(const Job& job, Mask searching, Visit visit) const {
    Int phi_bin = first_phi_bin_;
    while (any(searching)) {
      const Int bins = grid_.phi_bin_start(phi_bin);
      const Int first = gather(job.work.bin_start, bins + first_v_bin_);
      const Int end = choose(
          searching, min(gather(job.work.bin_start, bins + v_bins_end_), first + tuning::kMaxHitsPerWindow), first);
      if (any(end - first == tuning::kMaxHitsPerWindow))
        Atomics{job.shared}.set_bits(job.work.counters->status_flags, kSaturated);
      visit(first, end);
      searching &= phi_bin != last_phi_bin_;
      phi_bin = choose(phi_bin + 1 == grid_.phi_bins, 0, phi_bin + 1);
    }
  }

  SAGITTA_INLINE void cover_plane(const Point& at, Real half_y, Real half_z, Real warp_length) {
    first_v_bin_ = grid_.v_bin_of(warped(at.y - half_y, warp_length));
    v_bins_end_ = max(grid_.v_bin_of(warped(at.y + half_y, warp_length)), first_v_bin_) + 1;
    first_phi_bin_ = grid_.phi_bin_of(phi_fixed_on_plane(at.z - half_z, warp_length));
    last_phi_bin_ = max(grid_.phi_bin_of(phi_fixed_on_plane(at.z + half_z, warp_length)), first_phi_bin_);
    stretch_ = warped_per_mm(at.y, warp_length) * Real(warped_per_mm(at.z, warp_length) * kPi);
  }

  GridLanes grid_;
  Real stretch_;  ///< the grid's own area, in radians times its v, per square mm
  Int first_v_bin_, v_bins_end_, first_phi_bin_, last_phi_bin_;
};

}  // namespace sagitta::tracking::SAGITTA_LANES
