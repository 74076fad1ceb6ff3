// Follows a vector of seeds through the layers with the Kalman filter, taking the best hit of each.
#pragma once

#include "common/event/limits.hpp"
#include "tracking/following/hit_score.hpp"
#include "tracking/following/road.hpp"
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
        dead_region_cost_(max(tuning::kDeadRegionCost - holes_paid, 0.0F)),
        hits_of_working_layer_(pass.method == Method::kGaps        ? INT_MAX
                               : pass.method == Method::kDisplaced ? 0
                                                                   : tuning::kHitsOfWorkingLayer),
        may_begin_within_(pass.method == Method::kDisplaced && kDirection == kInwards ? job.tables.displaced_radius
                                                                                      : 0),
        softest_(pass.max_q_over_pt * pass.max_q_over_pt),
        next_(kDirection * pass.heading),
        is_displaced_(pass.method == Method::kDisplaced),
        first_between_(job.tables.first_between[pass.method == Method::kAutomaton || pass.method == Method::kGaps]),
        job_(job) {
    for (int place = 0; place < 3; ++place) {
      warp_.reconverge();
      take_seed_hit(seed[place], place);
    }
    seed_steps_ = steps_;
    alive_ = valid_;
  }

  SAGITTA_INLINE void follow() {
    const int last = next_ < 0 ? -1 : job_.tables.layer_count;
    const PerLane<int> starts(layer_);
    int layer = last;
    for (const int lane : LanesOf(alive_))
      layer = next_ < 0 ? std::max(layer, starts[lane]) : std::min(layer, starts[lane]);
    for (Mask near = next_crossing(layer, last); warp_.has_any(near); near = next_crossing(layer, last)) {
      if (any(near)) visit(layer, near);
      warp_.reconverge();
    }
  }

  /// The lanes whose seeds fit, and that were not given up.
  [[nodiscard]] SAGITTA_INLINE Mask is_valid() const { return valid_; }
  [[nodiscard]] SAGITTA_INLINE Mask alive() const { return alive_; }

  /// Those that are alive only because their last holes may lie in dead regions.
  [[nodiscard]] SAGITTA_INLINE Mask is_past_dead_regions() const { return all_holes_in_row_ > tuning::kMaxHolesInRow; }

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
  Int hits = 0;                    ///< after the seed
  Int holes = 0;

 private:
  /// Unsure momenta scatter as their error allows, but no more than the softest track that is looked for.
  [[nodiscard]] SAGITTA_INLINE Real softness() const {
    return min(square(state.q_over_pt) + min(state.cov(kQOverPt, kQOverPt), softest_), 2 * softest_);
  }

  SAGITTA_INLINE void take_seed_hit(Int hit, int place) {
    const Point point = hit_at(job_.work, hit);
    const Int layer = gather(job_.work.layer, hit);
    if (place > 0 && job_.tables.has_material) cross_layers_before(layer);
    layer_ = layer;
    store(hit, path_[steps_++].of);
    const Records surface(job_.tables.surfaces, layer_);
    if (place > 0) {
      const Target target = Target::through(job_.tables, point, surface[&Surface::is_disc] != 0);
      valid_ = advance(state, job_.tables.field, target, arc_to(state, target), valid_);
    }
    const Crossing crossing(job_.tables, state, surface);
    const ResidualCovariance covariance(state, crossing);
    const Prediction prediction = Prediction::of(state, crossing, covariance);
    const Residual residual = prediction.residual(point);
    if (place == 2) {
      const Road road(job_, state, surface, Records(job_.work.grids, layer_), crossing, covariance, 0.0F, 1);
      const Real chi2 = prediction.chi2(residual);
      seed_score =
          hit_score(chi2, covariance, road.density(job_) * Real(crossing.obliquity * free_share(job_, layer_)));
      valid_ &= chi2 < tuning::kRoadChi2;
    }
    update(state, covariance, residual, valid_);
    if (job_.tables.has_material) cross_material(state, crossing, surface, softness(), kDirection, valid_);
    radius_ = 1.0F / crossing.per_radius;
  }

  /// Passes through the material on the way from one hit of the seed to the next, on layer `to`.
  SAGITTA_INLINE void cross_layers_before(Int to) {
    const Tables& tables = job_.tables;
    Int layer = gather(first_between_, layer_ * tables.layer_count + to);
    if (none(layer != to)) return;
    const Int last = gather(first_between_, to * tables.layer_count + layer_);
    for (Mask open = valid_ & (layer != to); any(open); layer += choose(open, next_, 0)) {
      const Records surface(tables.surfaces, layer);
      const Mask crosses = go_to_layer(state, tables, surface, kDirection, 0.0F, open).lanes;
      if (any(crosses)) {
        cross_material(state, Crossing(tables, state, surface), surface, softness(), kDirection, crosses);
        store(choose(crosses, Int(hole_entry(0)) - layer, kNoEntry), path_[steps_++].of);
      }
      open &= layer != last;
    }
  }

  /// Moves on to the next layer that some lane may cross, and returns those lanes.
  SAGITTA_INLINE Mask next_crossing(int& layer, int last) const {
    while (any(alive_) && layer != last && (layer += next_) != last) {
      const Mask near = alive_ & (next_ < 0 ? layer_ > layer : layer_ < layer) & may_cross(job_.tables.surfaces[layer]);
      if (any(near)) return near;
    }
    return all_lanes_if(false);
  }

  /// A quick test that lets through every lane that does cross the layer.
  [[nodiscard]] SAGITTA_INLINE Mask may_cross(const Surface& surface) const {
    constexpr auto kSign = static_cast<float>(kDirection);
    constexpr float kLongestDetour = 2;  // path per change of radius
    if (job_.tables.has_walls) return all_lanes_if(true);
    if (surface.is_disc == 0) {
      const Real z = state.at.z + state.slope * (surface.position - radius_);
      const Real detour = abs(z - state.at.z) * (kLongestDetour - 1) + surface.margin;
      return (z + detour > surface.low) & (z - detour < surface.high);
    }
    const Real path = (surface.position - state.at.z) / state.slope;
    const Real furthest = radius_ + path;
    const Real nearest = radius_ + path * (1 / kLongestDetour);
    return (path * kSign > -surface.behind) & (furthest > radius_ * -0.5F) &
           (max(furthest, nearest) > surface.low - surface.margin) &
           (min(furthest, nearest) < surface.high + surface.margin);
  }

  SAGITTA_INLINE void visit(int layer, Mask near) {
    const Surface& here = job_.tables.surfaces[layer];
    const Records surface(job_.tables.surfaces, layer);
    const auto [crosses, inset] = go_to_layer(state, job_.tables, surface, kDirection, here.margin, near);
    if (none(crosses)) return;

    const Crossing crossing(job_.tables, state, surface);
    const Mask inside = crosses & (inset > 0.0F);
    Int hit = kNoEntry;
    // An empty layer says nothing against a track: it may have been left out of the file.
    if (hits_in(job_, layer) > 0) hit = take_best_hit(layer, crossing, crosses, inside & (inset > here.margin));
    const Mask touched = inside | (hit >= 0);
    if (job_.tables.has_material) cross_material(state, crossing, surface, softness(), kDirection, touched);
    radius_ = select(crosses, 1.0F / crossing.per_radius, radius_);
    store(choose(hit >= 0, hit, choose(inside, hole_entry(layer), kNoEntry)), path_[steps_++].of);
  }

  SAGITTA_INLINE Int take_best_hit(int layer, const Crossing& crossing, Mask searching, Mask must_hit) {
    const Surface& here = job_.tables.surfaces[layer];
    const ResidualCovariance covariance(state, crossing, square(crossing.obliquity * here.half_thickness) * (1.0F / 3));
    const Road road(job_, state, Records(job_.tables.surfaces, layer), Records(job_.work.grids, layer), crossing,
                    covariance, here.half_thickness, tuning::kRoadChi2);
    const Real share = free_share(job_, layer);
    const Prediction prediction = Prediction::of(state, crossing, covariance);
    const auto [best, least] =
        road.nearest_hit(job_, searching, prediction, tuning::kUsedHitChi2 - rough_log(share) * 2.0F);
    const Residual residual = prediction.residual(hit_at(job_.work, max(best, 0)));
    const auto [density, hits_around] = road.surroundings(job_);
    const Real gain = hit_score(least, covariance, density * Real(crossing.obliquity * share));
    const Mask may_be_dead = (hits_around < hits_of_working_layer_) & (best < 0);
    const Real hole_cost = select(may_be_dead, min(dead_region_cost_, here.hole_cost), here.hole_cost);
    // After many holes a hit must be free, and make it likely that the track has gone on.
    Real least_gain = select(is_past_dead_regions(), trailing_cost, select(must_hit, -hole_cost, 0.0F));
    Mask may_have_begun = all_lanes_if(false);
    if (is_displaced_) {
      may_have_begun = crossing.per_radius * may_begin_within_ > 1.0F;
      least_gain = select(may_have_begun, trailing_cost + tuning::kLeastInnerGain, least_gain);
    }
    Mask take = (best >= 0) & (gain > least_gain);
    if (any(take & is_past_dead_regions()))
      take &= ~is_past_dead_regions() | (gather(job_.work.round, max(best, 0)) != kUsed);
    update(state, covariance, residual, take);

    const Mask hole = must_hit & ~take;
    score += select(take, gain - trailing_cost, 0.0F);
    trailing_cost = select(take, 0.0F, trailing_cost + select(hole, hole_cost, 0.0F));
    required_hole_cost = select(take, 0.0F, required_hole_cost + select(hole & ~may_have_begun, hole_cost, 0.0F));
    hits += one_if(take);
    dead_region_cost_ -= select(hole & may_be_dead, hole_cost, 0.0F);
    all_holes_in_row_ = choose(take, 0, all_holes_in_row_ + one_if(hole));
    holes_in_row_ = choose(take, 0, holes_in_row_ + one_if(hole & ~may_be_dead));
    holes += one_if(hole & ~may_have_begun);
    alive_ &= holes_in_row_ <= tuning::kMaxHolesInRow;
    if (kDirection == kInwards && !is_displaced_)
      alive_ &= seed_score + score - trailing_cost > tuning::kHopelessEvidence;
    return choose(take, best, kNoEntry);
  }

  WarpGroup warp_;
  Mask alive_, valid_;
  Int layer_;             ///< of the seed's last hit
  Int holes_in_row_ = 0;  ///< where the layers are seen to work
  Int all_holes_in_row_ = 0;
  Real radius_;
  Real dead_region_cost_;  ///< what is left to pay
  int hits_of_working_layer_;
  float may_begin_within_;  ///< the radius
  float softest_;           ///< (q/pT)^2
  int next_;                ///< the step to the next layer
  bool is_displaced_;
  const int* first_between_;
  const Job& job_;
  int steps_ = 0, seed_steps_ = 0;
  /// A lane meets a layer once, but other lanes may meet it in either gap of their seeds.
  PerLane<int> path_[(kLanes == 1 ? 1 : 3) * limits::kLayers];
};

}  // namespace sagitta::tracking::SAGITTA_LANES
