// Follows a vector of seeds through the layers with the Kalman filter, taking the best hit of each.
#pragma once

#include "common/event/limits.hpp"
#include "tracking/fitting/filter_start.hpp"
#include "tracking/following/config.hpp"
#include "tracking/following/hit_score.hpp"
#include "tracking/following/road.hpp"
#include "tracking/geometry/module_lookup.hpp"
#include "tracking/propagation/navigation.hpp"
#include "tracking/simd/warp_group.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

inline constexpr int kNoEntry = hole_entry(limits::kLayers + 1);

template <Direction kDirection>
class Follower {
 public:
  /// Filters the seeds' hits, which are given in the order of travel. `holes_paid` is the cost of their own holes.
  SAGITTA_INLINE Follower(const Job& job, const Int (&seed)[3], Real q_over_pt, Real var_q_over_pt, Mask valid,
                          const Pass& pass, Real holes_paid)
      : state(start_at(job, seed[0], seed[1], kDirection, q_over_pt, var_q_over_pt)),
        alive_(valid),
        valid_(valid),
        dead_region_cost_(max(FollowingConfig::kDeadRegionCost - holes_paid, 0.0F)),
        hits_of_working_layer_(pass.method == Method::kGaps        ? INT_MAX
                               : pass.method == Method::kDisplaced ? 0
                                                                   : FollowingConfig::kHitsOfWorkingLayer),
        may_begin_within_(pass.method == Method::kDisplaced && kDirection == kInwards ? job.tables.displaced_radius
                                                                                      : 0),
        max_q_over_pt2_(pass.max_q_over_pt * pass.max_q_over_pt),

        is_displaced_(pass.method == Method::kDisplaced),
        pass_(pass),
        job_(job) {
    if (has_times()) times_ = TimeFilter(state, job.tables.has_field ? q_over_pt2() : Real(max_q_over_pt2_));
    for (int place = 0; place < 3; ++place) {
      warp_.reconverge();
      take_seed_hit(seed[place], place);
    }
    seed_steps_ = steps_;
    alive_ = valid_;
  }

  SAGITTA_INLINE void follow() {
    Navigator<kDirection> navigator(job_.tables, pass_, layer_, alive_);
    for (Mask near; warp_.has_any(near = navigator.next(job_.tables, state, radius_, alive_)); warp_.reconverge()) {
      if (any(near)) visit(navigator.layer(), near);
    }
  }

  /// The lanes whose seeds fit, and of those the ones that have not ended in holes or a low score.
  [[nodiscard]] SAGITTA_INLINE Mask is_valid() const { return valid_; }
  [[nodiscard]] SAGITTA_INLINE Mask alive() const { return alive_; }

  /// Those that are alive only because their last holes may lie in dead regions.
  [[nodiscard]] SAGITTA_INLINE Mask is_past_dead_regions() const {
    return all_holes_in_row_ > FollowingConfig::kMaxHolesInRow;
  }

  /// Writes a lane's entries up to the seed's last hit, in the order of travel, and returns their number.
  SAGITTA_INLINE int copy_seed(int lane, int* entries, int capacity) const {
    int length = 0;
    for (int step = 0, crossed = 0; step < seed_steps_; ++step) {
      const int entry = path_[step][lane];
      if (entry >= 0 || (entry != kNoEntry && ++crossed <= capacity - 3)) entries[length++] = entry;
    }
    return length;
  }

  /// The same for those after it.
  SAGITTA_INLINE int copy_path(int lane, int* entries, int capacity) const {
    int length = 0;
    for (int step = seed_steps_; step < steps_ && length < capacity; ++step) {
      entries[length] = path_[step][lane];
      length += path_[step][lane] != kNoEntry ? 1 : 0;
    }
    return length;
  }

  TrackState state;
  Real seed_score = 0.0F;
  Real score = 0.0F;               ///< of the layers after the seed, up to the last hit
  Real trailing_cost = 0.0F;       ///< of the holes since
  Real required_hole_cost = 0.0F;  ///< of those where the track must have existed
  Real skipped_cost = 0.0F;        ///< of the live modules between the seed's hits
  Int hits = 0;                    ///< after the seed
  Int holes = 0;

 private:
  [[nodiscard]] SAGITTA_INLINE bool has_times() const { return job_.work.time != nullptr; }

  /// The (q/pT)^2 for scattering: its expected value, bounded by the softest track that is looked for.
  [[nodiscard]] SAGITTA_INLINE Real q_over_pt2() const {
    return min(square(state.q_over_pt) + min(state.cov(kQOverPt, kQOverPt), max_q_over_pt2_), 2 * max_q_over_pt2_);
  }

  SAGITTA_INLINE void take_seed_hit(Int hit, int place) {
    const Point point = hit_at(job_.work, hit);
    const Int layer = gather(job_.work.layer, hit);
    if (place > 0 && job_.tables.has_material) cross_layers_before(layer);
    layer_ = layer;
    store(hit, path_[steps_++].of);
    const Records surface(job_.tables.surfaces, layer_);
    if (place > 0) {
      valid_ = go_to(state, job_.tables, target_through(job_.tables, point, surface[&Surface::is_disc] != 0), valid_);
    }
    const LayerCrossing crossing(job_.tables, state, surface);
    const ResidualCovariance covariance(state, crossing);
    const Prediction prediction = Prediction::of(state, crossing, covariance);
    const Residual residual = prediction.residual(point);
    if (has_times()) {
      const Real time = gather(job_.work.time, hit);
      const TimePrediction expected = times_.predict(state, crossing.is_disc, kDirection, surface[&Surface::var_time]);
      seed_score += time_score(job_.tables, expected, time) - neg_log_likelihood(expected.chi2(time, 0.0F));
      times_.update(expected, time, 0.0F, surface[&Surface::var_time], valid_);
    }
    if (place == 2) {
      const Road road(job_, state, Records(job_.work.grids, layer_), crossing, covariance, 0.0F, 1);
      const Real chi2 = prediction.chi2(residual);
      seed_score +=
          hit_score(chi2, covariance, road.density(job_) * Real(crossing.obliquity * unused_fraction(job_, layer_)));
      valid_ &= chi2 < FollowingConfig::kRoadChi2;
    }
    update(state, covariance, residual, valid_);
    if (job_.tables.has_material)
      cross_material(state, job_.tables.particle, crossing, surface[&Surface::material], q_over_pt2(), kDirection,
                     valid_);
    radius_ = 1.0F / crossing.per_radius;
  }

  /// Those between the seed's last hit and its next, on layer `to`, only scatter.
  SAGITTA_INLINE void cross_layers_before(Int to) {
    const Tables& tables = job_.tables;
    go_through_layers_between(state, tables, pass_, layer_, to, kDirection, valid_,
                              [&](Int layer, const Records<Surface>& surface, Mask crosses) SAGITTA_LAMBDA {
                                if (tables.modules.count > 0) {
                                  const Mask has_modules = crosses & (surface[&Surface::is_live] != 0);
                                  const auto [any_module, live_module] =
                                      modules_crossed(tables, layer, state, has_modules);
                                  skipped_cost += select(live_module, surface[&Surface::hole_cost], 0.0F);
                                  crosses &= any_module | ~has_modules;
                                }
                                cross_material(state, job_.tables.particle, LayerCrossing(tables, state, surface),
                                               surface[&Surface::material], q_over_pt2(), kDirection, crosses);
                                store(choose(crosses, hole_entries(layer), kNoEntry), path_[steps_++].of);
                              });
  }

  SAGITTA_INLINE void visit(int layer, Mask near) {
    const Surface& here = job_.tables.surfaces[layer];
    const Records surface(job_.tables.surfaces, layer);
    const auto [crosses, inset] = go_to_layer(state, job_.tables, surface, kDirection, here.margin, near);
    if (none(crosses)) return;

    const LayerCrossing crossing(job_.tables, state, surface);
    Mask inside = crosses & (inset > 0.0F);
    Int hit = kNoEntry;
    // An empty layer says nothing against a track: it may have been left out of the file.
    if (hits_in(job_, layer) > 0) hit = take_best_hit(layer, crossing, crosses, inset, inside);
    const Mask touched = inside | (hit >= 0);
    if (job_.tables.has_material)
      cross_material(state, job_.tables.particle, crossing, surface[&Surface::material], q_over_pt2(), kDirection,
                     touched);
    radius_ = select(crosses, 1.0F / crossing.per_radius, radius_);
    store(choose(hit >= 0, hit, choose(inside, hole_entry(layer), kNoEntry)), path_[steps_++].of);
  }

  /// The best hit in a layer's road, with what it would add to the score.
  struct Match {
    Int hit;
    Real gain;
    Real depth;
    Int hits_around;
  };

  /// `inside` are the lanes within the layer's edges. Those that pass between its modules are taken out.
  SAGITTA_INLINE Int take_best_hit(int layer, const LayerCrossing& crossing, Mask searching, Real inset, Mask& inside) {
    const Surface& here = job_.tables.surfaces[layer];
    const Real share = unused_fraction(job_, layer);
    const Real used_chi2 = FollowingConfig::kUsedHitChi2 - rough_log(share) * 2.0F;
    const bool is_timed = has_times() && here.var_time > 0;
    const TimePrediction expected =
        is_timed ? times_.predict(state, crossing.is_disc, kDirection, here.var_time) : TimePrediction{};
    const auto decide = [&](Match match) SAGITTA_LAMBDA {
      const Real time = is_timed ? gather(job_.work.time, max(match.hit, 0)) : Real(NAN);
      if (is_timed) match.gain += time_score(job_.tables, expected, time);
      const Mask take = takes(layer, crossing, match, inset, inside);
      if (is_timed) times_.update(expected, time, match.depth, here.var_time, take);
      return take;
    };

    const LayerCrossing widest = here.has_strip_modules != 0
                                     ? LayerCrossing(job_.tables, state, Records(job_.tables.road_surfaces, layer))
                                     : crossing;
    const ResidualCovariance covariance(state, widest, square(crossing.obliquity * here.half_thickness) * (1.0F / 3));
    const Road road(job_, state, Records(job_.work.grids, layer), crossing, covariance, here.half_thickness,
                    FollowingConfig::kRoadChi2);
    if (here.has_strip_modules != 0) {
      const auto [best, least] =
          road.nearest_on_modules(job_, searching, state, is_timed ? &expected : nullptr, used_chi2);
      const auto [density, hits_around] = road.surroundings(job_);
      const ModuleMeasurement measurement(job_, state, max(best, 0));
      const Real gain =
          hit_score(least, measurement.covariance.weight_loc0 * measurement.weight_along, density * share);
      const Mask take = decide({best, gain, measurement.residual.depth, hits_around});
      measurement.add_to(state, take);
      return choose(take, best, kNoEntry);
    }
    const Prediction prediction = Prediction::of(state, crossing, covariance);
    const bool is_pulled = kDirection == kInwards && !is_displaced_ && layer == job_.tables.innermost_barrel;
    const BeamPull pull = is_pulled
                              ? BeamPull::of(job_.tables.beam, state, covariance,
                                             q_over_pt2() * sqrt(state.slope * state.slope + 1.0F) * here.scattering)
                              : BeamPull{};
    auto [best, least] = road.nearest_hit(job_, searching, prediction, is_timed ? &expected : nullptr,
                                          is_pulled ? &pull : nullptr, used_chi2);
    const Residual residual = prediction.residual(hit_at(job_.work, max(best, 0)));
    if (is_pulled) least -= pull.chi2(residual);
    const auto [density, hits_around] = road.surroundings(job_);
    const Real gain = hit_score(least, covariance, density * Real(crossing.obliquity * share));
    const Mask take = decide({best, gain, residual.depth, hits_around});
    update(state, covariance, residual, take);
    return choose(take, best, kNoEntry);
  }

  /// The lanes that count a hole if they take no hit. With modules it is left open for those that have a good one.
  SAGITTA_INLINE Mask must_hit_in(int layer, const Match& match, Real inset, Mask& inside) const {
    if (job_.tables.modules.count == 0) return inside & (inset > job_.tables.surfaces[layer].margin);
    const Mask is_sure = (match.hit >= 0) & (match.gain > 0.0F);
    const auto [any_module, live_module] = modules_crossed(job_.tables, layer, state, inside & ~is_sure);
    inside &= is_sure | any_module;
    return inside & (is_sure | live_module);
  }

  /// Returns the lanes that take the hit, and counts it or the hole.
  SAGITTA_INLINE Mask takes(int layer, const LayerCrossing& crossing, const Match& match, Real inset, Mask& inside) {
    const Surface& here = job_.tables.surfaces[layer];
    const auto& [best, gain, depth, hits_around] = match;
    const Mask must_hit = must_hit_in(layer, match, inset, inside);
    const Mask may_be_dead = (hits_around < hits_of_working_layer_) & (best < 0);
    const Real hole_cost = select(may_be_dead, min(dead_region_cost_, here.hole_cost), here.hole_cost);
    // After many holes a hit must be unused, and gain more than they cost.
    Real least_gain = select(is_past_dead_regions(), trailing_cost, select(must_hit, -hole_cost, 0.0F));
    Mask may_have_begun = all_lanes_if(false);
    if (is_displaced_) {
      may_have_begun = crossing.per_radius * may_begin_within_ > 1.0F;
      least_gain = select(may_have_begun, trailing_cost + FollowingConfig::kMinInnerHitScore, least_gain);
    }
    Mask take = (best >= 0) & (gain > least_gain);
    if (any(take & is_past_dead_regions()))
      take &= ~is_past_dead_regions() | (gather(job_.work.is_used, max(best, 0)) == 0);

    const Mask hole = must_hit & ~take;
    score += select(take, gain - trailing_cost, 0.0F);
    trailing_cost = select(take, 0.0F, trailing_cost + select(hole, hole_cost, 0.0F));
    required_hole_cost = select(take, 0.0F, required_hole_cost + select(hole & ~may_have_begun, hole_cost, 0.0F));
    hits += one_if(take);
    dead_region_cost_ -= select(hole & may_be_dead, hole_cost, 0.0F);
    all_holes_in_row_ = choose(take, 0, all_holes_in_row_ + one_if(hole));
    holes_in_row_ = choose(take, 0, holes_in_row_ + one_if(hole & ~may_be_dead));
    holes += one_if(hole & ~may_have_begun);
    alive_ &= holes_in_row_ <= FollowingConfig::kMaxHolesInRow;
    if (kDirection == kInwards && !is_displaced_)
      alive_ &= seed_score + score - trailing_cost > FollowingConfig::kAbandonScore;
    return take;
  }

  WarpGroup warp_;
  TimeFilter times_;
  Mask alive_, valid_;
  Int layer_;             ///< of the seed's last hit
  Int holes_in_row_ = 0;  ///< where the layers are seen to work
  Int all_holes_in_row_ = 0;
  Real radius_;
  Real dead_region_cost_;  ///< what is left of kDeadRegionCost
  int hits_of_working_layer_;
  float may_begin_within_;  ///< mm; the radius within which a displaced track may have been made
  float max_q_over_pt2_;
  bool is_displaced_;
  Pass pass_;
  const Job& job_;
  int steps_ = 0, seed_steps_ = 0;
  /// A lane meets a layer once, but other lanes may meet it in either gap of their seeds.
  PerLane<int> path_[(kLanes == 1 ? 1 : 3) * limits::kLayers];
};

}  // namespace sagitta::tracking::SAGITTA_LANES
