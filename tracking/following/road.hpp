// The hits of a layer near a predicted crossing.
#pragma once

#include <climits>

#include "tracking/data/lists.hpp"
#include "tracking/fitting/kalman.hpp"
#include "tracking/fitting/module_measurement.hpp"
#include "tracking/following/beam_pull.hpp"
#include "tracking/following/config.hpp"
#include "tracking/following/time_filter.hpp"
#include "tracking/simd/atomics.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

class Road {
 public:
  /// Covers every hit with a chi2 below `max_chi2`, at any depth of the layer.
  SAGITTA_INLINE Road(const Job& job, const TrackState& state, const Records<LayerGrid>& grid,
                      const LayerCrossing& crossing, const ResidualCovariance& covariance, Real depth, float max_chi2)
      : grid_(grid) {
    const Real loc0 = sqrt(covariance.var_loc0 * max_chi2);
    const Real loc1 = sqrt(covariance.var_loc1 * max_chi2);
    const Real path = (depth + select(crossing.is_disc, loc1, loc0 * abs(crossing.sine))) * crossing.obliquity;
    bins_ = with_kind(job.tables, [&](auto kind) SAGITTA_LAMBDA {
      return kind.road_bins(job.tables, grid, grid_, state, crossing, {loc0, loc1, depth, path},
                            FollowingConfig::kMaxRoadPhi);
    });
  }

  /// The bins next to the road.
  struct Surroundings {
    Real density;  ///< hits per square mm
    Int hits;
  };

  [[nodiscard]] SAGITTA_INLINE Real density(const Job& job) const { return surroundings(job).density; }

  [[nodiscard]] SAGITTA_INLINE Surroundings surroundings(const Job& job) const {
    if (!job.tables.hit_model.has_local_density) {
      // The hits that tracks have left are spread evenly.
      const float per_layer = static_cast<float>(indexed_hits(job)) / static_cast<float>(job.tables.live_layers);
      const float left = std::max(per_layer - static_cast<float>(job.work.counters->tracks),
                                  per_layer * FollowingConfig::kMinUnusedFraction2D);
      return {Real(grid_.v_bins_per_mm * bins_.area_per_mm2) * (left / kTwoPi), FollowingConfig::kHitsOfWorkingLayer};
    }
    const Int low = max(bins_.first_v_bin - FollowingConfig::kDensityBins, 0);
    const Int high = min(bins_.v_bins_end + FollowingConfig::kDensityBins, grid_.v_bins);
    const Int phi_bin = grid_.phi_bin_start(bins_.first_phi_bin);
    const Int hits = gather(job.work.bin_start, phi_bin + high) - gather(job.work.bin_start, phi_bin + low);
    return {Real(to_real(max(hits, 1) * grid_.phi_bins) * grid_.v_bins_per_mm) * bins_.area_per_mm2 /
                (to_real(high - low) * kTwoPi),
            hits};
  }

  /// Calls `visit(hit, present)` until every searching lane has seen its hits.
  template <class Visit>
  SAGITTA_INLINE void for_each_hit(const Job& job, Mask searching, Visit visit) const {
    for_each_run(job, searching, [&](Int hit, Int end) SAGITTA_LAMBDA {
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
                                                   const TimePrediction* time, const BeamPull* pull,
                                                   Real used_chi2) const {
    // A hit's place in its run replaces the last bits of its chi2, so that one minimum finds both.
    constexpr int kPlace = FollowingConfig::kMaxRoadHits - 1;
    const Workspace& work = job.work;
    const Int no_hit = to_bits(FollowingConfig::kRoadChi2) & ~kPlace;
    Int best = -1;
    Int least = no_hit;
    for_each_run(job, searching, [&](Int first, Int end) SAGITTA_LAMBDA {
      const PerLane<int> first_of(first);
      const PerLane<int> length_of(end - first);
      PerLane<int> least_of(no_hit);
      for (const int lane : LanesOf(first < end)) {
        const Prediction own = prediction.of_lane(lane);
        const TimePrediction own_time = time != nullptr ? time->of_lane(lane) : TimePrediction{};
        const BeamPull own_pull = pull != nullptr ? pull->of_lane(lane) : BeamPull{};
        Int keys = no_hit;
        Int place = lane_numbers();
        SAGITTA_KEEP_LOOP for (int hit = first_of[lane]; hit < first_of[lane] + length_of[lane]; hit += kLanes) {
          const Residual residual = own.residual({load(work.x + hit), load(work.y + hit), load(work.z + hit)});
          Real chi2 = own.chi2(residual) + select(load(work.is_used + hit) != 0, used_chi2, 0.0F);
          if (time != nullptr) chi2 += own_time.chi2(load(work.time + hit), residual.depth);
          if (pull != nullptr) chi2 += own_pull.chi2(residual);
          keys = min(keys, (to_bits(chi2) & (INT_MAX - kPlace)) | place | choose(place < length_of[lane], 0, no_hit));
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

  /// The same on a layer with strips, where each hit is taken in its module's frame.
  [[nodiscard]] SAGITTA_INLINE Nearest nearest_on_modules(const Job& job, Mask searching, const TrackState& state,
                                                          const TimePrediction* time, Real used_chi2) const {
    Nearest nearest{-1, FollowingConfig::kRoadChi2};
    for_each_hit(job, searching, [&](Int hit, Mask there) SAGITTA_LAMBDA {
      const ModuleMeasurement measurement(job, state, hit);
      Real chi2 = measurement.chi2 + select(gather(job.work.is_used, hit) != 0, used_chi2, 0.0F);
      if (time != nullptr) chi2 += time->chi2(gather(job.work.time, hit), measurement.residual.depth);
      there &= chi2 < nearest.chi2;
      nearest = {choose(there, hit, nearest.hit), select(there, chi2, nearest.chi2)};
    });
    return nearest;
  }

 private:
  /// Calls `visit(first, end)` with each lane's hits in one phi bin after another.
  template <class Visit>
  SAGITTA_INLINE void for_each_run(const Job& job, Mask searching, Visit visit) const {
    Int phi_bin = bins_.first_phi_bin;
    while (any(searching)) {
      const Int bins = grid_.phi_bin_start(phi_bin);
      const Int first = gather(job.work.bin_start, bins + bins_.first_v_bin);
      const Int end = choose(
          searching, min(gather(job.work.bin_start, bins + bins_.v_bins_end), first + FollowingConfig::kMaxRoadHits),
          first);
      flag_if(job, end - first == FollowingConfig::kMaxRoadHits, kSaturated);
      visit(first, end);
      searching &= phi_bin != bins_.last_phi_bin;
      phi_bin = choose(phi_bin + 1 == grid_.phi_bins, 0, phi_bin + 1);
    }
  }

  GridLanes grid_;
  RoadBins bins_;
};

}  // namespace sagitta::tracking::SAGITTA_LANES
