// No formula gives the windows in a dipole's field. Trial tracks are sent through it, and each slice's windows cover
// their hits and votes.
#include <cmath>

#include "common/detector/material.hpp"
#include "common/event/square.hpp"
#include "tracking/config.hpp"
#include "tracking/planning/config.hpp"
#include "tracking/planning/window_errors.hpp"
#include "tracking/planning/windows.hpp"
#include "tracking/propagation/field_stepper.hpp"

namespace sagitta::tracking {
namespace {

namespace lanes = SAGITTA_LANES;

/// From the target.
struct Place {
  float x, y, z;
};

bool can_seed(const Surface& plane) { return plane.is_live != 0 && plane.is_coarse == 0; }

bool is_in_outline(const Surface& plane, float y, float z) {
  return y >= plane.first_low && y <= plane.first_high && z >= plane.second_low && z <= plane.second_high;
}

/// The n-th of numbers that spread evenly from 0 to 1; each prime gives others.
float spread(int n, double prime) { return static_cast<float>(std::fmod((n + 1) * std::sqrt(prime), 1.0)); }

/// Many trials have the softest momentum, which bends furthest. Stiffer ones reach where those cannot.
float q_over_pt_of(const Pass& pass, int n) {
  return (n % 2 == 0 ? pass.max_q_over_pt : -pass.max_q_over_pt) * std::min(0.05F + 1.5F * spread(n, 7), 1.0F);
}

/// Where a track that sets out for some point of `aim` meets each plane, as far as it gets.
std::vector<Place> trial_track(const Tables& tables, const Pass& pass, const Surface& aim, int n) {
  const auto share = [n](double prime) { return spread(n, prime); };
  const float radius =
      std::lerp(aim.low / PlanningConfig::kTrialMargin, aim.high * PlanningConfig::kTrialMargin, share(2));
  float azimuth = kTwoPi * share(3);
  for (int tried = 0; tried < PlanningConfig::kMaxAimTries &&
                      !is_in_outline(aim, radius * std::cos(azimuth), radius * std::sin(azimuth));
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
  for (const Surface& plane : std::span(tables.surfaces, tables.layer_count)) {
    const lanes::Mask arrives = go_to_plane(state, tables, plane.position);
    if (none(arrives & (abs(state.sin_phi) < TrackingConfig::kSteepestCrossing))) break;
    places.push_back({plane.position, state.at.y.v - tables.beam.y, state.at.z.v - tables.beam.z});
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

class PlanarWindows {
 public:
  PlanarWindows(const Tables& tables, const Pass& pass)
      : tables_(tables), pass_(pass), planes_(tables.surfaces, tables.layer_count) {
    std::vector<const Surface*> aims;
    for (const Surface& plane : planes_) {
      if (can_seed(plane)) aims.push_back(&plane);
    }
    for (int n = 0; n < std::clamp(PlanningConfig::kTrialsPerPlane * static_cast<int>(aims.size()),
                                   PlanningConfig::kMinTrials, PlanningConfig::kMaxTrials);
         ++n)
      trials_.push_back(trial_track(tables, pass, *aims[n / 2 % aims.size()], n));
  }

  Slice window(int middle, int index, int reach, std::vector<LayerPairWindow>& windows) const {
    Slice slice{.round = kNeverMiddle, .first_window = static_cast<int>(windows.size()), .least_softness = 1};
    if (!can_seed(planes_[middle])) return slice;
    // Half of each neighbouring slice's trials count too, so that the slice's edges are covered.
    std::vector<const std::vector<Place>*> near;
    std::vector<Neighbour> inner;
    std::vector<Neighbour> outer;
    int most_beyond = 0;
    int longest_path = 0;
    for (const std::vector<Place>& trial : trials_) {
      if (std::ssize(trial) <= middle) continue;
      const float place = (radius_of(trial[middle]) - planes_[middle].low) * planes_[middle].slices_per_mm;
      if (!(std::abs(place - (static_cast<float>(index) + 0.5F)) < 1)) continue;
      near.push_back(&trial);
      if (!lands_on(trial[middle], middle)) continue;
      const int beyond = note_neighbours(trial, middle, +1, reach, outer);
      most_beyond = std::max(most_beyond, beyond);
      longest_path = std::max(longest_path, note_neighbours(trial, middle, -1, reach, inner) + 1 + beyond);
    }
    const bool has_middle_hits = !inner.empty() && !outer.empty();
    if (!has_middle_hits && !is_first(pass_)) return slice;
    if (!has_middle_hits && reach < PlanningConfig::kReachAtEdge)
      return window(middle, index, PlanningConfig::kReachAtEdge, windows);
    const int reference = inner.empty() ? middle : std::ranges::max(inner, {}, &Neighbour::layer).layer;
    for (auto* side : {&inner, &outer}) {
      put_nearest_first(*side);
      for (const Neighbour& neighbour : *side) windows.push_back(window_to(middle, neighbour, reference, near));
    }
    slice.inner_windows = static_cast<int>(inner.size());
    slice.outer_windows = static_cast<int>(outer.size());
    if (!has_middle_hits) return slice;
    slice.bend = bend_of(middle, reference, near);
    schedule(slice, tables_, pass_, middle, longest_path, most_beyond);
    // Where the field is weak, curvature does not tell how soft a track is.
    if (const float softest = windows.back().max_curvature; std::abs(slice.bend) * pass_.max_q_over_pt > softest / 2) {
      slice.softness_per_curvature = square(PlanningConfig::kTrialMargin / softest);
      slice.least_softness = 0;
    } else if (tables_.has_field && pass_.max_q_over_pt < tables_.max_q_over_pt) {
      // A stiff pass would take the first hits of soft tracks there, and lose them in the magnet.
      slice.round = kNeverMiddle;
    }
    return slice;
  }

 private:
  [[nodiscard]] float radius_of(const Place& place) const {
    return std::sqrt(square(place.y + tables_.beam.y) + square(place.z + tables_.beam.z));
  }

  [[nodiscard]] bool lands_on(const Place& place, int index) const {
    const Surface& plane = planes_[index];
    const float radius = radius_of(place);
    return radius >= plane.low && radius <= plane.high &&
           is_in_outline(plane, place.y + tables_.beam.y, place.z + tables_.beam.z);
  }

  /// Of the softest track.
  [[nodiscard]] float kink_in(const Surface& plane) const {
    const float per_p2 = square(pass_.max_q_over_pt);
    return scattering_power(plane.material, 1 + per_p2 * square(tables_.particle.mass)) * per_p2;
  }

  /// Returns the number of voting planes that the trial crosses in that direction.
  int note_neighbours(const std::vector<Place>& trial, int middle, int direction, int reach,
                      std::vector<Neighbour>& found) const {
    NeighbourWalk track(found, reach);
    for (int plane = middle + direction; plane >= 0 && plane < std::ssize(trial); plane += direction) {
      // A plane that a stiff track would cross counts too, or every soft one at an edge would add a far neighbour.
      const float projection = planes_[plane].position / planes_[middle].position;
      const Place projected{planes_[plane].position, trial[middle].y * projection, trial[middle].z * projection};
      if (!lands_on(trial[plane], plane) && !lands_on(projected, plane)) continue;
      if (can_seed(planes_[plane])) track.meet_seeding_layer(plane, planes_[plane].hole_cost);
      track.scatter(kink_in(planes_[plane]));
    }
    return track.seeding_layers();
  }

  /// The votes' curvature per unit of q/pT.
  [[nodiscard]] float bend_of(int middle, int reference, std::span<const std::vector<Place>* const> near) const {
    float sum = 0;
    for (const std::vector<Place>* trial : near)
      sum += Segment((*trial)[reference], (*trial)[middle]).curvature /
             q_over_pt_of(pass_, static_cast<int>(trial - trials_.data()));
    return sum / static_cast<float>(near.size());
  }

  /// Curvatures are scaled to those of the segments to the `reference` plane.
  [[nodiscard]] LayerPairWindow window_to(int middle, const Neighbour& neighbour, int reference,
                                          std::span<const std::vector<Place>* const> near) const {
    const int other = neighbour.layer;
    const Surface& here = planes_[middle];
    const Surface& there = planes_[other];
    LayerPairWindow window{
        .layer = other, .projection = there.position / here.position, .hole_cost = neighbour.hole_cost};
    window.scattering = PlanningConfig::kUpstreamKinkFactor * kink_in(here) + neighbour.scattering;
    std::vector<std::pair<float, float>> curvatures;
    float product = 1e-30F;
    float norm = 1e-30F;
    for (const std::vector<Place>* trial : near) {
      if (std::ssize(*trial) <= other) continue;
      const Place& at = (*trial)[middle];
      const Place& to = (*trial)[other];
      window.half_y = std::max(window.half_y, PlanningConfig::kTrialMargin * std::abs(to.y - at.y * window.projection));
      window.half_z = std::max(window.half_z, PlanningConfig::kTrialMargin * std::abs(to.z - at.z * window.projection));
      if (reference == middle) continue;
      const Segment own = other > middle ? Segment(at, to) : Segment(to, at);
      const Segment usual((*trial)[reference], at);
      const bool is_prompt = pass_.method != Method::kDisplaced;
      const float curvature =
          is_prompt ? std::abs(usual.curvature) : std::abs(tables_.field.central_bend) * 2 * pass_.max_q_over_pt;
      window.max_curvature = std::max(window.max_curvature, curvature);
      if (curvature < 1e-6F) continue;
      curvatures.emplace_back(own.curvature, usual.curvature);
      product += own.curvature * usual.curvature;
      norm += square(own.curvature);
      const float radius = std::hypot(at.x, at.y);
      const float slope_from_target = at.z / (radius * (1 + square(usual.curvature * radius) / 24));
      window.var_tilt =
          std::max(window.var_tilt, square((own.slope - (is_prompt ? slope_from_target : usual.slope)) / curvature /
                                           TrackingConfig::kWindowSigmas * PlanningConfig::kTrialMargin));
    }
    window.curvature_scale = product / norm;
    for (const auto& [own, usual] : curvatures)
      window.var_field =
          std::max(window.var_field, std::min(square((own * window.curvature_scale / usual - 1) / 2), 1.0F));
    add_errors(here, there, window);
    return window;
  }

  void add_errors(const Surface& here, const Surface& there, LayerPairWindow& window) const {
    const float gap = std::abs(there.position - here.position);
    const LayerPair pair{here, there, here.position, there.position, here.var_rphi * square(window.projection)};
    pair.set_vote_errors(tables_.beam, window);
    window.max_curvature += pair.apparent_curvature(tables_.beam);
    window.max_sine = 1;
    const float var_aim =
        2 * window.scattering * square(gap) + impact_variance(tables_.beam) * square(window.projection - 1);
    const float slide = (here.half_thickness + there.half_thickness) * here.high / here.position;
    window.half_y += slide + TrackingConfig::kWindowSigmas * std::sqrt(window.var_across + var_aim);
    window.half_z += slide + TrackingConfig::kWindowSigmas * std::sqrt(window.var_z + var_aim);
    const Surface& outer = window.projection > 1 ? there : here;
    window.tolerances = tolerances_of(window, std::hypot(outer.position, outer.high));
  }

  const Tables& tables_;
  const Pass& pass_;
  std::span<const Surface> planes_;
  std::vector<std::vector<Place>> trials_;
};

}  // namespace

void add_planar_windows(const Tables& tables, const Pass& pass, WindowTable& table) {
  const PlanarWindows maker(tables, pass);
  for (int plane = 0; plane < tables.layer_count; ++plane) {
    for (int index = 0; index < tables.surfaces[plane].slices; ++index)
      table.slices.push_back(maker.window(plane, index, reach_of(tables, pass), table.windows));
  }
}

}  // namespace sagitta::tracking
