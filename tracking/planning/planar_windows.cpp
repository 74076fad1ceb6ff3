// No formula gives the windows in a dipole's field, so trial tracks are sent through it, and each slice notes how far
// their hits and votes stray.
#include <cmath>

#include "common/detector/material.hpp"
#include "tracking/config.hpp"
#include "tracking/planning/windows.hpp"
#include "tracking/propagation/field_stepper.hpp"

namespace sagitta::tracking {
namespace {

namespace lanes = SAGITTA_LANES;

constexpr int kTrialsPerWall = 60;
constexpr int kFewestTrials = 500;
constexpr int kMostTrials = 3000;
/// For the tracks between the trials.
constexpr float kSafety = 1.15F;

constexpr float square(float x) { return x * x; }

/// From the target.
struct Place {
  float x, y, z;
};

bool can_vote(const Surface& wall) { return wall.is_live != 0 && wall.is_coarse == 0; }

bool is_in_outline(const Surface& wall, float y, float z) {
  return y >= wall.first_low && y <= wall.first_high && z >= wall.second_low && z <= wall.second_high;
}

/// The n-th of numbers that spread evenly from 0 to 1; each prime gives others.
float spread(int n, double prime) { return static_cast<float>(std::fmod((n + 1) * std::sqrt(prime), 1.0)); }

/// Many are the softest, which stray furthest. Stiffer ones reach where those cannot.
float q_over_pt_of(const Pass& pass, int n) {
  return (n % 2 == 0 ? pass.max_q_over_pt : -pass.max_q_over_pt) * std::min(0.05F + 1.5F * spread(n, 7), 1.0F);
}

/// Where a track that sets out for some point of `aim` meets each wall, as far as it gets.
std::vector<Place> trial_track(const Tables& tables, const Pass& pass, const Surface& aim, int n) {
  const auto share = [n](double prime) { return spread(n, prime); };
  const float radius = std::lerp(aim.low / kSafety, aim.high * kSafety, share(2));
  float azimuth = kTwoPi * share(3);
  constexpr int kMostTries = 100;
  for (int tried = 0; tried < kMostTries && !is_in_outline(aim, radius * std::cos(azimuth), radius * std::sin(azimuth));
       ++tried)
    azimuth = kTwoPi * (share(3) + spread(tried, 11));
  const float heading = std::atan((radius * std::cos(azimuth) - tables.beam.y) / aim.position);
  const float impact = pass.method == Method::kDisplaced ? tables.displaced_impact : 0;
  lanes::TrackState state{};
  state.at = {0.0F, tables.beam.y + impact * std::cos(kTwoPi * share(5)),
              tables.beam.z + impact * std::sin(kTwoPi * share(5))};
  state.cos_phi = std::cos(heading);
  state.sin_phi = std::sin(heading);
  state.slope = (radius * std::sin(azimuth) - tables.beam.z) / aim.position * std::cos(heading);
  state.q_over_pt = q_over_pt_of(pass, n);
  state.bend = tables.field.central_bend;
  std::vector<Place> places;
  for (const Surface& wall : std::span(tables.surfaces, tables.layer_count)) {
    const auto target = lanes::Target::layer_at(tables, wall.position, lanes::all_lanes_if(false));
    const lanes::Mask arrives = advance(state, tables.field, target, arc_to(state, target), lanes::all_lanes_if(true));
    if (none(arrives & (abs(state.sin_phi) < tuning::kSteepestCrossing))) break;
    places.push_back({wall.position, state.at.y.v - tables.beam.y, state.at.z.v - tables.beam.z});
  }
  return places;
}

/// The circle through the target and two places, and the slope between the two.
struct Segment {
  float curvature, slope;

  Segment(const Place& inner, const Place& outer) {
    const float chord = std::hypot(outer.x - inner.x, outer.y - inner.y);
    const float reach = std::max(std::hypot(inner.x, inner.y) * std::hypot(outer.x, outer.y), 1.0F);
    curvature = 2 * (inner.x * outer.y - inner.y * outer.x) / (chord * reach);
    slope = (outer.z - inner.z) / (chord * (1 + square(curvature * chord) / 24));
  }
};

class WallLinker {
 public:
  WallLinker(const Tables& tables, const Pass& pass)
      : tables_(tables), pass_(pass), walls_(tables.surfaces, tables.layer_count) {
    std::vector<const Surface*> aims;
    for (const Surface& wall : walls_) {
      if (can_vote(wall)) aims.push_back(&wall);
    }
    for (int n = 0; n < std::clamp(kTrialsPerWall * static_cast<int>(aims.size()), kFewestTrials, kMostTrials); ++n)
      trials_.push_back(trial_track(tables, pass, *aims[n / 2 % aims.size()], n));
  }

  Slice link(int pivot, int index, int reach, std::vector<Link>& links) const {
    Slice slice{.round = kNeverPivot, .first_link = static_cast<int>(links.size()), .least_softness = 1};
    if (!can_vote(walls_[pivot])) return slice;
    // Half of each neighbouring slice's trials count too, so that the slice's edges are covered.
    std::vector<const std::vector<Place>*> near;
    std::vector<Neighbour> inner;
    std::vector<Neighbour> outer;
    int most_beyond = 0;
    int longest_path = 0;
    for (const std::vector<Place>& trial : trials_) {
      if (std::ssize(trial) <= pivot) continue;
      const float place = (radius_of(trial[pivot]) - walls_[pivot].low) * walls_[pivot].slices_per_mm;
      if (!(std::abs(place - (static_cast<float>(index) + 0.5F)) < 1)) continue;
      near.push_back(&trial);
      if (!lands_on(trial[pivot], pivot)) continue;
      const int beyond = note_neighbours(trial, pivot, +1, reach, outer);
      most_beyond = std::max(most_beyond, beyond);
      longest_path = std::max(longest_path, note_neighbours(trial, pivot, -1, reach, inner) + 1 + beyond);
    }
    const bool has_pivots = !inner.empty() && !outer.empty();
    if (!has_pivots && !is_first(pass_)) return slice;
    if (!has_pivots && reach < kReachAtEdge) return link(pivot, index, kReachAtEdge, links);
    const int reference = inner.empty() ? pivot : std::ranges::max(inner, {}, &Neighbour::layer).layer;
    for (auto* side : {&inner, &outer}) {
      put_nearest_first(*side);
      for (const Neighbour& neighbour : *side) links.push_back(link_to(pivot, neighbour, reference, near));
    }
    slice.inner_links = static_cast<int>(inner.size());
    slice.outer_links = static_cast<int>(outer.size());
    if (!has_pivots) return slice;
    slice.bend = bend_of(pivot, reference, near);
    schedule(slice, tables_, pass_, pivot, longest_path, most_beyond);
    // Where the field is weak, curvature does not tell how soft a track is.
    if (const float softest = links.back().max_curvature; std::abs(slice.bend) * pass_.max_q_over_pt > softest / 2) {
      slice.softness_per_curvature = square(kSafety / softest);
      slice.least_softness = 0;
    } else if (tables_.has_field && pass_.max_q_over_pt < tables_.max_q_over_pt) {
      // A stiff pass would take the first hits of soft tracks there, and lose them in the magnet.
      slice.round = kNeverPivot;
    }
    return slice;
  }

 private:
  [[nodiscard]] float radius_of(const Place& place) const {
    return std::sqrt(square(place.y + tables_.beam.y) + square(place.z + tables_.beam.z));
  }

  [[nodiscard]] bool lands_on(const Place& place, int index) const {
    const Surface& wall = walls_[index];
    const float radius = radius_of(place);
    return radius >= wall.low && radius <= wall.high &&
           is_in_outline(wall, place.y + tables_.beam.y, place.z + tables_.beam.z);
  }

  /// Of the softest track.
  [[nodiscard]] float kink_variance(const Surface& wall) const {
    const float per_p2 = square(pass_.max_q_over_pt);
    return scattering_power(wall.material, 1 + per_p2 * square(kPionMass)) * per_p2;
  }

  /// Returns the number of voting walls that the trial crosses in that direction.
  int note_neighbours(const std::vector<Place>& trial, int pivot, int direction, int reach,
                      std::vector<Neighbour>& found) const {
    int crossed = 0;
    Neighbour next{};
    for (int wall = pivot + direction; wall >= 0 && wall < std::ssize(trial); wall += direction) {
      // A wall that a stiff track would cross counts too, or every soft one at an edge would add a far neighbour.
      const float projection = walls_[wall].position / walls_[pivot].position;
      const Place shadow{walls_[wall].position, trial[pivot].y * projection, trial[pivot].z * projection};
      if (!lands_on(trial[wall], wall) && !lands_on(shadow, wall)) continue;
      if (can_vote(walls_[wall])) {
        next.layer = wall;
        if (crossed++ < reach) note(found, next);
        next.hole_cost += walls_[wall].hole_cost;
      }
      next.scattering += kink_variance(walls_[wall]);
    }
    return crossed;
  }

  /// The votes' curvature per unit of q/pT.
  [[nodiscard]] float bend_of(int pivot, int reference, std::span<const std::vector<Place>* const> near) const {
    float sum = 0;
    for (const std::vector<Place>* trial : near)
      sum += Segment((*trial)[reference], (*trial)[pivot]).curvature /
             q_over_pt_of(pass_, static_cast<int>(trial - trials_.data()));
    return sum / static_cast<float>(near.size());
  }

  /// Curvatures are scaled to those of the segments to the `reference` wall.
  [[nodiscard]] Link link_to(int pivot, const Neighbour& neighbour, int reference,
                             std::span<const std::vector<Place>* const> near) const {
    const int other = neighbour.layer;
    const Surface& here = walls_[pivot];
    const Surface& there = walls_[other];
    Link link{.layer = other, .projection = there.position / here.position, .hole_cost = neighbour.hole_cost};
    // The kinks before the pivot turn the track from the target's direction as its own kink does.
    link.scattering = 1.5F * kink_variance(here) + neighbour.scattering;
    std::vector<std::pair<float, float>> curvatures;
    float product = 1e-30F;
    float norm = 1e-30F;
    for (const std::vector<Place>* trial : near) {
      if (std::ssize(*trial) <= other) continue;
      const Place& at = (*trial)[pivot];
      const Place& to = (*trial)[other];
      link.half_y = std::max(link.half_y, kSafety * std::abs(to.y - at.y * link.projection));
      link.half_z = std::max(link.half_z, kSafety * std::abs(to.z - at.z * link.projection));
      if (reference == pivot) continue;
      const Segment own = other > pivot ? Segment(at, to) : Segment(to, at);
      const Segment usual((*trial)[reference], at);
      const bool is_prompt = pass_.method != Method::kDisplaced;
      const float curvature =
          is_prompt ? std::abs(usual.curvature) : std::abs(tables_.field.central_bend) * 2 * pass_.max_q_over_pt;
      link.max_curvature = std::max(link.max_curvature, curvature);
      if (curvature < 1e-6F) continue;
      curvatures.emplace_back(own.curvature, usual.curvature);
      product += own.curvature * usual.curvature;
      norm += square(own.curvature);
      const float radius = std::hypot(at.x, at.y);
      const float slope_from_target = at.z / (radius * (1 + square(usual.curvature * radius) / 24));
      link.var_tilt = std::max(link.var_tilt, square((own.slope - (is_prompt ? slope_from_target : usual.slope)) /
                                                     curvature / tuning::kWindowSigmas * kSafety));
    }
    link.curvature_scale = product / norm;
    for (const auto& [own, usual] : curvatures)
      link.var_field = std::max(link.var_field, std::min(square((own * link.curvature_scale / usual - 1) / 2), 1.0F));
    add_errors(here, there, link);
    return link;
  }

  void add_errors(const Surface& here, const Surface& there, Link& link) const {
    const float gap = std::abs(there.position - here.position);
    link.var_across = there.var_rphi + 2 * here.var_rphi * square(link.projection);
    link.var_radial = 0;
    link.var_z = there.var_z + 2 * here.var_z;
    const float var_source = square(tables_.beam.sigma_xy) + square(tuning::kHeavyFlavourImpact);
    link.var_curvature = 8 * var_source * square((1 / there.position - 1 / here.position) / here.position);
    // A straight track from the edge of a wide target looks curved from its middle.
    link.max_curvature += tuning::kWindowSigmas * 2 * std::sqrt(var_source) / (here.position * there.position);
    link.max_sine = 1;
    const float var_aim = 2 * link.scattering * square(gap) + var_source * square(link.projection - 1);
    const float slide = (here.half_thickness + there.half_thickness) * here.high / here.position;
    link.half_y += slide + tuning::kWindowSigmas * std::sqrt(link.var_across + var_aim);
    link.half_z += slide + tuning::kWindowSigmas * std::sqrt(link.var_z + var_aim);
    const Surface& outer = link.projection > 1 ? there : here;
    link.tolerances = tolerances_of(link, std::hypot(outer.position, outer.high));
  }

  const Tables& tables_;
  const Pass& pass_;
  std::span<const Surface> walls_;
  std::vector<std::vector<Place>> trials_;
};

}  // namespace

void link_walls(const Tables& tables, const Pass& pass, LinkTable& table) {
  const WallLinker linker(tables, pass);
  for (int wall = 0; wall < tables.layer_count; ++wall) {
    for (int index = 0; index < tables.surfaces[wall].slices; ++index)
      table.slices.push_back(linker.link(wall, index, reach_of(pass), table.links));
  }
}

}  // namespace sagitta::tracking
