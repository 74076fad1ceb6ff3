#pragma once

#include "tracking/fitting/config.hpp"
#include "tracking/fitting/inward_fit.hpp"
#include "tracking/following/config.hpp"
#include "tracking/following/hit_score.hpp"
#include "tracking/following/road.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// The hits that fit beside a track's own in one layer, the best first.
struct Overlaps {
  static constexpr int kMost = 3;  // modules overlap in azimuth and along v, so one crossing can meet four
  Int hits[kMost] = {0, 0, 0};
  Int count = 0;
  Real best_chi2 = FollowingConfig::kOverlapChi2;
  Real score = 0.0F;  ///< of the best

  SAGITTA_INLINE void add(Int hit, Real chi2, Mask fits) {
    const Mask is_best = fits & (chi2 < best_chi2);
    const Int behind = choose(is_best, hits[0], hit);
    SAGITTA_UNROLL for (int i = 1; i < kMost; ++i) hits[i] = choose(fits & (count == i), behind, hits[i]);
    hits[0] = choose(is_best, hit, hits[0]);
    best_chi2 = select(is_best, chi2, best_chi2);
    count += one_if(fits);
  }
};

/// Adds the further hits that a particle leaves where modules overlap, at other depths of the same layer. It precedes
/// ambiguity resolution, where two candidates of one particle must be seen to share hits.
struct CollectOverlaps {
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return job.work.counters->shortlisted; }

  SAGITTA_INLINE static void run(const Job& job, Step step, int first, int end) {
    const Items items(first, end);
    const Int index = gather(job.work.shortlist, items.index);
    InwardFit fit(job, index, items.valid);
    int completed[kLanes][kMostEntries];
    PerLane<int> written(Int(0));
    const auto append = [&](Int entry, Mask lanes) SAGITTA_LAMBDA {
      const PerLane<int> entry_of(entry);
      for (const int lane : LanesOf(lanes)) completed[lane][written.of[lane]++] = entry_of[lane];
    };
    Int capacity = job.stride - fit.length();
    Real score = 0.0F;
    fit.run(job.tables.has_unplaced_hits, [&](const InwardFit::Entry& entry) SAGITTA_LAMBDA {
      append(entry.code, entry.present);
      Overlaps found;
      search(job, fit.state, entry, found);
      // More hits than one crossing can leave mean that other particles are near; then only the best is taken.
      const Int taken = min(choose(found.count > Overlaps::kMost, 1, found.count), capacity);
      capacity = capacity - taken;
      score += found.score;
      for (int i = 0; any(taken > i); ++i) append(found.hits[i], taken > i);
    });
    const PerLane<int> index_of(index);
    const PerLane<int> fitted_hits(fit.hits);
    const PerLane<float> gain(score);
    const PerLane<float> q_over_pt(fit.state.q_over_pt);
    for (const int lane : LanesOf(items.valid)) {
      Candidate& candidate = job.work.candidates[index_of[lane]];
      const int hits_before = candidate.hits;
      candidate.hits += written[lane] - candidate.entries;
      candidate.entries = written[lane];
      if (step.pass.method != Method::kHough2D && step.pass.method != Method::kDisplaced) {
        candidate.score += gain[lane];
        if (!passes_cuts(job, step.pass, candidate.score, candidate.hits))
          candidate.status = CandidateStatus::kRejected;
      }
      const bool is_coarse = job.tables.surfaces[job.work.layer[completed[lane][0]]].is_coarse != 0;
      if (!is_coarse && 2 * fitted_hits[lane] > hits_before && fabsf(q_over_pt[lane]) < 4 * job.tables.max_q_over_pt)
        candidate.q_over_pt = q_over_pt[lane];
      int* entries = entries_of(job, index_of[lane]);
      for (int i = 0; i < written[lane]; ++i) entries[i] = completed[lane][i];
      if (job.tables.modules.count > 0) order_by_depth(job, lane_of(fit.state.slope, lane), entries, written[lane]);
    }
  }

  /// Puts the hits of each layer from the outside in, as the fit must meet them and the material between them.
  SAGITTA_INLINE static void order_by_depth(const Job& job, float slope, int* entries, int length) {
    const Workspace& work = job.work;
    const auto is_outside = [&](int hit, int other) {
      if (hit < 0 || other < 0 || work.layer[hit] != work.layer[other]) return false;
      const bool is_disc = job.tables.surfaces[work.layer[hit]].is_disc != 0;
      const Real depth = with_kind(job.tables, [&](auto kind) SAGITTA_LAMBDA {
        return kind.depth_between({work.x[other], work.y[other], work.z[other]},
                                  {work.x[hit], work.y[hit], work.z[hit]}, all_lanes_if(is_disc));
      });
      return lane_of(depth, 0) * (is_disc ? slope : 1) > 0;
    };
    for (int next = 1; next < length; ++next) {
      const int hit = entries[next];
      int place = next;
      for (; place > 0 && is_outside(hit, entries[place - 1]); --place) entries[place] = entries[place - 1];
      entries[place] = hit;
    }
  }

  SAGITTA_INLINE static void search(const Job& job, const TrackState& state, const InwardFit::Entry& entry,
                                    Overlaps& found) {
    const Records surface(job.tables.surfaces, entry.layer);
    const LayerCrossing& crossing = entry.crossing;
    const Real thickness = surface[&Surface::half_thickness] * 2.0F;
    const Mask searching = entry.used & (thickness > 0.0F);
    if (none(searching)) return;
    // At the first hit the direction is known far better than its inflated variance says.
    const float direction_scale =
        entry.place == 0 ? FittingConfig::kMinAngleInflation / FittingConfig::kStartInflation : 1;
    const LayerCrossing widest_crossing =
        job.tables.modules.has_stereo ? LayerCrossing(job.tables, state, Records(job.tables.road_surfaces, entry.layer))
                                      : crossing;
    const ResidualCovariance widest(state, widest_crossing,
                                    Real(square(thickness * crossing.obliquity)) * direction_scale);
    const Road road(job, state, Records(job.work.grids, entry.layer), crossing, widest, thickness,
                    FollowingConfig::kOverlapChi2);
    const Mask on_strips = searching & (surface[&Surface::has_strip_modules] != 0);
    const Real gate =
        select(surface[&Surface::is_coarse] != 0, FollowingConfig::kCoarseOverlapChi2, FollowingConfig::kOverlapChi2);
    const Prediction rough_prediction = Prediction::of(state, crossing, widest);
    Real weights = widest.weight_loc0 * widest.weight_loc1;
    road.for_each_hit(job, searching, [&](Int hit, Mask there) SAGITTA_LAMBDA {
      const Point point = hit_at(job.work, hit);
      const Residual rough = rough_prediction.residual(point);
      there &= (hit != entry.code) & (on_strips | (rough_prediction.chi2(rough) < FollowingConfig::kOverlapChi2));
      if (none(there)) return;
      there &= (gather(job.work.is_used, hit) == 0) &
               is_of_same_crossing(job, state, entry, surface, hit, point, rough.depth);
      const Prediction prediction =
          Prediction::of(state, crossing, {state, crossing, Real(square(rough.depth)) * direction_scale});
      const Real chi2 = prediction.chi2(prediction.residual(point));
      found.add(hit, chi2, there & ~on_strips & (chi2 < gate));
      if (none(there & on_strips)) return;
      const ModuleMeasurement strip(job, state, hit, direction_scale);
      const Mask fits = there & on_strips & (strip.chi2 < FollowingConfig::kSingleOverlapChi2);
      weights =
          select(fits & (strip.chi2 < found.best_chi2), strip.covariance.weight_loc0 * strip.weight_along, weights);
      found.add(hit, strip.chi2, fits);
    });
    if (none(found.count > 0)) return;
    const Real gain = hit_score(found.best_chi2, weights, road.density(job) * crossing.obliquity);
    found.score = select(found.count > 0, clamp(gain, 0.0F, FollowingConfig::kMaxOverlapScore), 0.0F);
  }

  /// Whether a hit is in another sensor than the track's own, and came at its time.
  SAGITTA_INLINE static Mask is_of_same_crossing(const Job& job, const TrackState& state, const InwardFit::Entry& entry,
                                                 const Records<Surface>& surface, Int hit, const Point& point,
                                                 Real depth) {
    const Int own = max(entry.code, 0);
    Mask is_in_time = all_lanes_if(true);
    if (job.work.time != nullptr) {
      const Real delay =
          (gather(job.work.time, hit) - gather(job.work.time, own)) - depth * sqrt(state.slope * state.slope + 1.0F);
      is_in_time = ~(square(delay) > surface[&Surface::var_time] * (2 * FollowingConfig::kSingleOverlapChi2));
    }
    if (job.tables.modules.count > 0) return is_in_time & (module_of(job.work, hit) != module_of(job.work, own));
    const Mask is_disc = entry.crossing.is_disc;
    const Real least_gap2 =
        select(is_disc, surface[&Surface::var_z], surface[&Surface::var_r]) * FollowingConfig::kMinDepthVariances +
        FollowingConfig::kSensorThickness * FollowingConfig::kSensorThickness;
    const Real gap = with_kind(
        job.tables, [&](auto kind) SAGITTA_LAMBDA { return kind.depth_between(entry.point, point, is_disc); });
    return is_in_time & (square(gap) > least_gap2);
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
