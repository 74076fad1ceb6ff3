#include "tracking/planning/windows.hpp"

#include <algorithm>
#include <cmath>

#include "common/detector/material.hpp"
#include "common/event/limits.hpp"
#include "common/event/square.hpp"
#include "common/event/units.hpp"
#include "tracking/config.hpp"
#include "tracking/geometry/layer_order.hpp"
#include "tracking/planning/config.hpp"
#include "tracking/planning/window_errors.hpp"

namespace sagitta::tracking {
namespace {

struct RzPoint {
  float r, z;
};

RzPoint point_on(const Layer& layer, float v, float depth = 0) {
  return layer.is_disc() ? RzPoint{std::max(v, 0.1F), layer.position + depth} : RzPoint{layer.position + depth, v};
}

/// A circle that passes the beam at a distance, seen along it.
struct OffsetCircle {
  float curvature;
  float impact = 0;

  [[nodiscard]] float azimuth_at(float r) const { return std::asin(std::min(curvature * r / 2, 1.0F)); }
  [[nodiscard]] float path_to(float r) const {
    const float chord = std::sqrt(std::max(r * r - impact * impact, 1.0F));
    return curvature > 0 ? 2 * azimuth_at(chord) / curvature : chord;
  }
  [[nodiscard]] float radius_after(float path) const {
    return std::hypot(curvature > 0 ? 2 * std::sin(std::min(curvature * path, kPi) / 2) / curvature : path, impact);
  }
};

/// Where the tracks of a pass come from.
struct Origin {
  float z0_reach;
  float impact = 0;
  float min_middle_radius = 0;
};

Origin origin_of(const Detector& detector, const Tables& tables, const Pass& pass) {
  Origin origin{TrackingConfig::kBeamSigmas * detector.beam.sigma_z};
  if (pass.method != Method::kDisplaced) return origin;
  float outermost = 0;
  for (const Layer& layer : detector.layers)
    outermost = std::max(outermost, can_seed(layer) ? point_on(layer, layer.high).r : 0);
  // Any z0 within the innermost barrel.
  const auto innermost =
      std::ranges::find_if(detector.layers, [](const Layer& layer) { return layer.is_live() && !layer.is_disc(); });
  if (innermost != detector.layers.end() && detector.measures_z)
    origin.z0_reach = std::max({origin.z0_reach, -innermost->low, innermost->high});
  origin.impact = tables.displaced_impact;
  if (is_two_way(detector)) {
    // A decay lies on the way to the planes, and its tracks can hardly be told from those of a collision there.
    origin.z0_reach += tables.displaced_radius;
    return origin;
  }
  origin.min_middle_radius = PlanningConfig::kMinDisplacedMiddleRadius * outermost;
  return origin;
}

class SliceWindows {
 public:
  SliceWindows(const Detector& detector, const Pass& pass, const Origin& origin, const Tables& tables, int layer,
               float low, float high)
      : detector_(detector),
        pass_(pass),
        tables_(tables),
        min_pt_(1 / pass.max_q_over_pt),
        index_(layer),
        middle_layer_(detector.layers[layer]),
        low_(low),
        high_(high),
        centre_(point_on(middle_layer_, (low + high) / 2)),
        z0_range_{detector.beam.z - origin.z0_reach, detector.beam.z + origin.z0_reach},
        usual_z0_(detector.beam.z),
        impact_(origin.impact) {
    if (!is_two_way(detector)) return;
    // Only collisions that lie before the disc on the pass's way count, and most tracks that cross discs are shallow.
    const auto before = [&](float z0, float distance) {
      return pass.heading > 0 ? std::min(z0, centre_.z - distance) : std::max(z0, centre_.z + distance);
    };
    z0_range_ = {before(z0_range_[0], 1), before(z0_range_[1], 1)};
    usual_z0_ = before(usual_z0_, PlanningConfig::kUsualForwardSlope * centre_.r);
  }

  Slice window(std::vector<LayerPairWindow>& windows) const {
    auto inner = neighbours(-pass_.heading, reach_of(tables_, pass_));
    auto outer = neighbours(pass_.heading, reach_of(tables_, pass_));
    Slice slice{.round = kNeverMiddle, .first_window = static_cast<int>(windows.size()), .least_softness = 1};
    const bool has_middle_hits =
        !inner.empty() && !outer.empty() && can_seed(middle_layer_) && pass_.method != Method::kHough2D;
    if (!has_middle_hits && !is_first(pass_)) return slice;
    if (!has_middle_hits)
      inner = neighbours(-pass_.heading, PlanningConfig::kReachAtEdge),
      outer = neighbours(pass_.heading, PlanningConfig::kReachAtEdge);
    for (const Neighbour& neighbour : inner) windows.push_back(window_to(neighbour, false));
    for (const Neighbour& neighbour : outer) windows.push_back(window_to(neighbour, true));
    slice.inner_windows = static_cast<int>(inner.size());
    slice.outer_windows = static_cast<int>(outer.size());
    if (!has_middle_hits) return slice;
    const int beyond = layers_crossed(pass_.heading);
    schedule(slice, tables_, pass_, index_, layers_crossed(-pass_.heading) + 1 + beyond, beyond);
    if (const float softest = softest_curvature(); softest > 0) {
      slice.softness_per_curvature = 1 / square(softest);
      slice.least_softness = 0;
    }
    return slice;
  }

 private:
  static StraightRay through(RzPoint point, float z0) { return {z0, (point.z - z0) / point.r}; }
  [[nodiscard]] float slope() const { return through(centre_, usual_z0_).slope; }

  /// Calls `visit` on each layer that the line crosses after the middle hit's, until it returns false.
  template <class Visit>
  void walk(const StraightRay& line, int direction, Visit visit) const {
    for (int layer = index_ + direction; layer >= 0 && layer < std::ssize(detector_.layers); layer += direction) {
      if (line.crossing(detector_.layers[layer]) && !visit(layer)) return;
    }
  }

  [[nodiscard]] int layers_crossed(int direction) const {
    StraightRay line = through(centre_, usual_z0_);
    int fewest = limits::kLayers;
    for (const auto& azimuth : azimuths_) {
      line.azimuth = azimuth;
      int count = 0;
      walk(line, direction, [&](int layer) { return count += can_seed(detector_.layers[layer]) ? 1 : 0, true; });
      if (line.crossing(middle_layer_)) fewest = std::min(fewest, count);
    }
    return fewest;
  }

  /// The voting layers that come next, in one direction, on some ray through the slice.
  [[nodiscard]] std::vector<Neighbour> neighbours(int direction, int reach) const {
    std::vector<Neighbour> found;
    if (is_two_way(detector_) && z0_range_[0] == z0_range_[1] && detector_.beam.sigma_z > 0) return found;
    const auto follow = [&](const StraightRay& line) {
      NeighbourWalk track(found, reach);
      walk(line, direction, [&](int layer) {
        const Layer& met = detector_.layers[layer];

        if (can_seed(met)) track.meet_seeding_layer(layer, tables_.surfaces[layer].hole_cost, met.is_half());
        if (track.is_done()) return false;
        track.scatter(met.is_half() ? 0 : kink_in(met));
        return true;
      });
    };
    for (const auto& azimuth : azimuths_) {
      for (const float v : {low_, high_}) {
        if (!middle_layer_.outline.holds(v * azimuth[0], v * azimuth[1])) continue;
        for (int step = 0; step <= PlanningConfig::kZ0Steps; ++step) {
          StraightRay line =
              through(point_on(middle_layer_, v),
                      std::lerp(z0_range_[0], z0_range_[1], static_cast<float>(step) / PlanningConfig::kZ0Steps));
          line.azimuth = azimuth;
          follow(line);
        }
      }
    }
    put_nearest_first(found);
    return found;
  }

  /// The field that bends a track from the beam spot, at this fraction of the way to the middle hit.
  [[nodiscard]] float bending_field(float fraction) const {
    const FieldValue field = detector_.field.at(fraction * centre_.r, std::lerp(usual_z0_, centre_.z, fraction));
    return std::abs(field.bz - slope() * field.br);
  }

  [[nodiscard]] float softest_curvature() const { return kCurvaturePerTesla * bending_field(2.0F / 3) / min_pt_; }

  /// The variance of the softest track's kink in azimuth in a layer.
  [[nodiscard]] float kink_in(const Layer& layer) const {
    const float secant = std::hypot(1.0F, slope());
    const float path = layer.is_disc() ? secant / std::max(std::abs(slope()), 0.1F) : secant;
    return kink_variance(tables_.particle, layer.material * path, min_pt_, secant);
  }

  /// The stretch of `other` that tracks from the beam through the slice can cross.
  [[nodiscard]] std::pair<float, float> projection_on(const Layer& other, OffsetCircle softest, bool is_outer) const {
    const float beam_offset = std::hypot(detector_.beam.x, detector_.beam.y);
    float low = other.high;
    float high = other.low;
    for (int corner = 0; corner < (impact_ > 0 ? 64 : 32); ++corner) {
      const auto sign = [&](int bit) { return (corner >> bit & 1) != 0 ? 1.0F : -1.0F; };
      const OffsetCircle circle{sign(0) > 0 ? softest.curvature : 0,
                                sign(5) > 0 ? std::min(impact_, PlanningConfig::kMaxImpactPerRadius * centre_.r) : 0};
      const float z0 = z0_range_[corner >> 1 & 1];
      const RzPoint middle =
          point_on(middle_layer_, sign(2) > 0 ? high_ : low_, sign(3) * (middle_layer_.thickness / 2 + beam_offset));
      const float face = other.position + sign(4) * (other.thickness / 2 + beam_offset);
      const float rise = (middle.z - z0) / circle.path_to(middle.r);
      float v = 0;
      if (!other.is_disc()) {
        v = z0 + rise * circle.path_to(face);
      } else if (const float path = (face - z0) / rise; path > 0 && std::isfinite(path)) {
        v = circle.radius_after(path);
      } else {
        v = is_outer || rise * (middle.z - face) < 0 ? other.high : other.low;
      }
      low = std::min(low, v);
      high = std::max(high, v);
    }
    if (is_two_way(detector_)) is_outer ? low = std::max(low, low_) : high = std::min(high, high_);
    return {std::clamp(low, other.low, other.high), std::clamp(high, other.low, other.high)};
  }

  [[nodiscard]] LayerPairWindow window_to(const Neighbour& neighbour, bool is_outer) const {
    const Layer& other = detector_.layers[neighbour.layer];
    const float reach = is_outer ? point_on(other, other.low).r : centre_.r;
    const OffsetCircle softest{
        std::min(softest_curvature(), 2 * TrackingConfig::kSteepestCrossing / std::max(reach, centre_.r))};
    const auto [low, high] = projection_on(other, softest, is_outer);

    const float far_r = point_on(other, is_outer ? high : low, (is_outer ? 1.0F : -1.0F) * other.thickness / 2).r;
    const float near_r =
        point_on(middle_layer_, is_outer ? low_ : high_, (is_outer ? -1.0F : 1.0F) * middle_layer_.thickness / 2).r;
    const float other_r = std::max(point_on(other, (low + high) / 2).r, 1.0F);
    const float gap = std::abs(far_r - near_r);
    const float smaller_r = std::max(std::min(far_r, near_r), 1.0F);
    const LayerPair pair{tables_.surfaces[index_], tables_.surfaces[neighbour.layer], centre_.r, other_r,
                         square(middle_layer_.sigma_rphi * other_r / centre_.r)};

    LayerPairWindow window{};
    window.layer = neighbour.layer;
    window.hole_cost = neighbour.hole_cost;
    window.curvature_scale = 1;
    window.max_curvature = softest.curvature;
    window.scattering = kink_in(middle_layer_) + neighbour.scattering;
    pair.set_vote_errors(tables_.beam, window);
    // Without a field a track that misses the beam a little is the only kind that looks curved.
    if (detector_.field.is_zero() && impact_ == 0) window.max_curvature = pair.apparent_curvature(tables_.beam);
    const float field_here = bending_field(2.0F / 3);
    const float field_there = bending_field((1 + other_r / centre_.r) / 3);
    window.var_field = field_here > 0 ? std::min(square(field_there / field_here - 1), 1.0F) : 0;

    const float var_turn = square(other.sigma_rphi / other_r) + square(middle_layer_.sigma_rphi / centre_.r) +
                           (2 * window.scattering + impact_variance(tables_.beam) / square(smaller_r)) *
                               square(gap / std::max(far_r, near_r)) +
                           window.var_radial * square(softest.curvature / 2);
    // The sine of a track's angle to the radius is curvature * r / 2 + impact / r, and each part turns its azimuth.
    const auto impact_turn = [&](float r) {
      return std::asin(std::min(impact_ / std::max(r, 1.0F), TrackingConfig::kSteepestCrossing));
    };
    window.max_sine =
        softest.curvature * std::max(far_r, near_r) / 2 + impact_ / smaller_r + PlanningConfig::kDisplacedSineMargin;
    const float turn = std::abs(softest.azimuth_at(far_r) - softest.azimuth_at(near_r)) +
                       std::abs(impact_turn(far_r) - impact_turn(near_r)) +
                       TrackingConfig::kWindowSigmas * std::sqrt(var_turn);
    window.half_phi_fixed = static_cast<int>(std::min(turn / kTwoPi, PlanningConfig::kMaxWindowPhi) * 4294967296.0F);

    const float steepness = std::clamp(std::abs(slope()), 0.1F, 100.0F);
    const float var_z = window.var_z + window.var_radial * square(steepness) +
                        window.scattering * (1 + square(steepness)) * square(gap);
    const float margin = TrackingConfig::kWindowSigmas * std::sqrt(var_z) / (other.is_disc() ? steepness : 1);
    window.low = low - margin;
    window.high = high + margin;
    window.tolerances = tolerances_of(window, std::max(far_r, near_r));
    return window;
  }

  const Detector& detector_;
  const Pass& pass_;
  const Tables& tables_;
  float min_pt_;
  int index_;
  const Layer& middle_layer_;
  float low_, high_;
  RzPoint centre_;
  std::array<float, 2> z0_range_;
  float usual_z0_;
  float impact_;
  std::vector<std::array<float, 2>> azimuths_ = probe_azimuths(detector_);
};

}  // namespace

void add_cylindrical_windows(const Detector& detector, const Tables& tables, const Pass& pass, WindowTable& table) {
  const Origin origin = origin_of(detector, tables, pass);
  // The gap pass has many windows, and wide ones, so neighbouring slices share theirs.
  const int group = pass.method == Method::kGaps ? kSlicesPerGroup : 1;
  for (int layer = 0; layer < tables.layer_count; ++layer) {
    const Surface& surface = tables.surfaces[layer];
    const auto edge = [&](int slice) { return surface.low + static_cast<float>(slice) / surface.slices_per_mm; };
    for (int index = 0; index < surface.slices; index += group) {
      const int end = std::min(index + group, surface.slices);
      const bool has_windows =
          detector.layers[layer].is_live() && point_on(detector.layers[layer], edge(end)).r >= origin.min_middle_radius;
      table.slices.insert(
          table.slices.end(), end - index,
          has_windows
              ? SliceWindows(detector, pass, origin, tables, layer, edge(index), edge(end)).window(table.windows)
              : Slice{kNeverMiddle});
    }
  }
}

}  // namespace sagitta::tracking
