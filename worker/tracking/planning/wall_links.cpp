// No formula gives the windows in a dipole's field, so trial tracks are sent through it, and each slice notes how far
// their hits and votes stray.
#include <cmath>
#include <numbers>
#include <optional>

#include "worker/tracking/field_steps.hpp"
#include "worker/tracking/planning/links.hpp"
#include "worker/tracking/tuning.hpp"

namespace sagitta::tracking {
namespace {

namespace lanes = SAGITTA_LANES;

constexpr int kTrials = 500;
/// For the tracks between the trials.
constexpr float kSafety = 1.15F;

constexpr float square(float x) { return x * x; }

/// From the target.
struct Place {
  float x, y, z;
};

/// Where the n-th of an evenly spread family of tracks meets each wall, as far as it gets.
std::vector<Place> trial_track(const Tables& tables, const Pass& pass, float widest_tangent, int n) {
  const auto share = [n](double prime) { return static_cast<float>(std::fmod((n + 1) * std::sqrt(prime), 1.0)); };
  const float tangent = widest_tangent * share(2);
  const float azimuth = kTwoPi * share(3);
  const float heading = std::atan(tangent * std::cos(azimuth));
  const float impact = pass.method == Method::kDisplaced ? tables.displaced_impact : 0;
  lanes::TrackState state{};
  state.at = {0.0F, tables.beam.y + impact * std::cos(kTwoPi * share(5)),
              tables.beam.z + impact * std::sin(kTwoPi * share(5))};
  state.cos_phi = std::cos(heading);
  state.sin_phi = std::sin(heading);
  state.slope = tangent * std::sin(azimuth) * std::cos(heading);
  // Most are the softest, which stray furthest. Stiffer ones reach where those cannot.
  state.q_over_pt = (n % 2 == 0 ? pass.max_q_over_pt : -pass.max_q_over_pt) * std::min(0.05F + 1.5F * share(7), 1.0F);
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
    float widest_tangent = 0;
    for (const Surface& wall : walls_)
      widest_tangent = std::max(widest_tangent, wall.is_live != 0 ? wall.high / wall.position : 0);
    for (int n = 0; n < kTrials; ++n) trials_.push_back(trial_track(tables, pass, kSafety * widest_tangent, n));
  }

  Slice link(int pivot, int index, std::vector<Link>& links) const {
    Slice slice{kNeverPivot, static_cast<int>(links.size()), 0, 0, 0, 1};
    const std::vector<int> inner = live_walls(pivot, -1);
    const std::vector<int> outer = live_walls(pivot, +1);
    if (walls_[pivot].is_live == 0 || inner.empty() || outer.empty()) return slice;
    // Half of each neighbouring slice's trials count too, so that the slice's edges are covered.
    std::vector<const std::vector<Place>*> near;
    for (const std::vector<Place>& trial : trials_) {
      if (std::ssize(trial) <= outer.front()) continue;
      const float place =
          (std::sqrt(square(trial[pivot].y + tables_.beam.y) + square(trial[pivot].z + tables_.beam.z)) -
           walls_[pivot].low) *
          walls_[pivot].slices_per_mm;
      if (std::abs(place - (static_cast<float>(index) + 0.5F)) < 1) near.push_back(&trial);
    }
    if (near.empty()) return slice;
    const auto add = [&](const std::vector<int>& side) {
      const int count = std::min(reach_of(pass_), static_cast<int>(side.size()));
      for (int place = 0; place < count; ++place) {
        links.push_back(link_to(pivot, side[place], inner.front(), near));
        links.back().hole_cost = place > 0 ? walls_[side.front()].hole_cost : 0;
      }
      return count;
    };
    slice.inner_links = add(inner);
    slice.outer_links = add(outer);
    slice.round = round_for(pass_, static_cast<int>(outer.size()));
    // Where the field is weak, curvature does not tell how soft a track is.
    if (const float softest = links.back().max_curvature;
        softest * walls_[pivot].position > 1e-3F * pass_.max_q_over_pt) {
      slice.softness_per_curvature = square(kSafety / softest);
      slice.least_softness = 0;
    }
    return slice;
  }

 private:
  [[nodiscard]] std::vector<int> live_walls(int from, int direction) const {
    std::vector<int> found;
    for (int wall = from + direction; wall >= 0 && wall < std::ssize(walls_); wall += direction) {
      if (walls_[wall].is_live != 0) found.push_back(wall);
    }
    return found;
  }

  /// Curvatures are scaled to those of the segments to the `reference` wall.
  [[nodiscard]] Link link_to(int pivot, int other, int reference,
                             std::span<const std::vector<Place>* const> near) const {
    const Surface& here = walls_[pivot];
    const Surface& there = walls_[other];
    Link link{.layer = other, .projection = there.position / here.position};
    std::vector<std::pair<float, float>> curvatures;
    float product = 1e-30F;
    float norm = 1e-30F;
    for (const std::vector<Place>* trial : near) {
      if (std::ssize(*trial) <= other) continue;
      const Place& at = (*trial)[pivot];
      const Place& to = (*trial)[other];
      link.half_y = std::max(link.half_y, kSafety * std::abs(to.y - at.y * link.projection));
      link.half_z = std::max(link.half_z, kSafety * std::abs(to.z - at.z * link.projection));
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
    const float per_p2 = square(pass_.max_q_over_pt);
    const float gap = std::abs(there.position - here.position);
    // The kinks before the pivot turn the track from the target's direction as its own kink does.
    link.scattering = 1.5F * here.scattering * per_p2 * (1 + per_p2 * square(kPionMass));
    link.var_across = there.var_rphi + 2 * here.var_rphi * square(link.projection);
    link.var_radial = 0;
    link.var_z = there.var_z + 2 * here.var_z;
    const float var_source = square(tables_.beam.sigma_xy) + square(tuning::kHeavyFlavourImpact);
    link.var_curvature = 8 * var_source * square((1 / there.position - 1 / here.position) / here.position);
    link.max_sine = 1;
    const float var_aim = 2 * link.scattering * square(gap) + var_source * square(link.projection - 1);
    const float slide = (here.half_thickness + there.half_thickness) * here.high / here.position;
    link.half_y += slide + tuning::kWindowSigmas * std::sqrt(link.var_across + var_aim);
    link.half_z += slide + tuning::kWindowSigmas * std::sqrt(link.var_z + var_aim);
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
      table.slices.push_back(linker.link(wall, index, table.links));
  }
}

}  // namespace sagitta::tracking
