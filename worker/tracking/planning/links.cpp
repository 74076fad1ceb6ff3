#include "worker/tracking/planning/links.hpp"

#include <algorithm>
#include <cmath>

#include "common/model/material.hpp"
#include "common/model/units.hpp"
#include "worker/tracking/planning/sightlines.hpp"
#include "worker/tracking/tuning.hpp"

namespace sagitta::tracking {
namespace {

struct Point {
  float r, z;
};

constexpr float square(float x) { return x * x; }

Point point_on(const Layer& layer, float v, float depth = 0) {
  return layer.is_disc() ? Point{std::max(v, 0.1F), layer.position + depth} : Point{layer.position + depth, v};
}

/// A circle that passes the beam at a distance, seen along it.
struct Circle {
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
  float least_pivot_radius = 0;
};

Origin origin_of(const Detector& detector, const Search& search, Pass pass) {
  Origin origin{tuning::kBeamSigmas * detector.beam.sigma_z};
  if (pass != Pass::kDisplaced) return origin;
  float outermost = 0;
  for (const Layer& layer : detector.layers)
    outermost = std::max(outermost, can_vote(layer) ? point_on(layer, layer.high).r : 0);
  // Any z0 within the innermost barrel.
  const auto innermost =
      std::ranges::find_if(detector.layers, [](const Layer& layer) { return layer.is_live() && !layer.is_disc(); });
  if (innermost != detector.layers.end() && detector.measures_z)
    origin.z0_reach = std::max({origin.z0_reach, -innermost->low, innermost->high});
  origin.impact = search.displaced_impact;
  // Every track that is long enough to tell from chance has hits out here, where they are sparse.
  origin.least_pivot_radius = 0.35F * outermost;
  return origin;
}

/// Pivots go from the outside in, where hits are sparse and votes clean. Those of the first three rounds share no
/// layer, so a missing hit cannot spoil two of them; the last rounds catch what is left.
int round_for(int layers_beyond) {
  const int triple = (layers_beyond - 1) / 3;
  const int offset = (layers_beyond - 1) % 3;
  return offset == 0 ? std::min(triple, 2) : 2 + offset;
}

class SliceLinker {
 public:
  SliceLinker(const Detector& detector, const Search& search, const Origin& origin, int layer, float low, float high)
      : detector_(detector),
        min_pt_(search.min_pt),
        index_(layer),
        pivot_(detector.layers[layer]),
        low_(low),
        high_(high),
        middle_(point_on(pivot_, (low + high) / 2)),
        z0_reach_(origin.z0_reach),
        impact_(origin.impact) {}

  Slice link(std::vector<Link>& links) const {
    const auto inner = neighbours(-1);
    const auto outer = neighbours(+1);
    Slice slice{kNeverPivot, static_cast<int>(links.size()), 0, 0, 0, 1};
    if (inner.empty() || outer.empty()) return slice;
    for (const int layer : inner) links.push_back(link_to(layer));
    for (const int layer : outer) links.push_back(link_to(layer));
    slice.inner_links = static_cast<int>(inner.size());
    slice.outer_links = static_cast<int>(outer.size());
    slice.round = round_for(std::max(layers_beyond(), 1));
    if (const float softest = softest_curvature(); softest > 0) {
      slice.softness_per_curvature = 1 / square(softest);
      slice.least_softness = 0;
    }
    return slice;
  }

 private:
  static Sightline through(Point point, float z0) { return {z0, (point.z - z0) / point.r}; }
  [[nodiscard]] float slope() const { return through(middle_, detector_.beam.z).slope; }

  [[nodiscard]] int layers_beyond() const {
    const Sightline line = through(middle_, detector_.beam.z);
    return static_cast<int>(std::count_if(detector_.layers.begin() + index_ + 1, detector_.layers.end(),
                                          [&](const Layer& layer) { return can_vote(layer) && line.crossing(layer); }));
  }

  /// The voting layers that come next, inwards or outwards, on some sightline through the slice.
  [[nodiscard]] std::vector<int> neighbours(int direction) const {
    constexpr int kZ0Steps = 3;
    std::vector<int> found;
    for (const float v : {low_, high_}) {
      for (int step = -kZ0Steps; step <= kZ0Steps; ++step) {
        const Sightline line =
            through(point_on(pivot_, v), detector_.beam.z + z0_reach_ * static_cast<float>(step) / kZ0Steps);
        for (int layer = index_ + direction; layer >= 0 && layer < std::ssize(detector_.layers); layer += direction) {
          if (!can_vote(detector_.layers[layer]) || !line.crossing(detector_.layers[layer])) continue;
          if (std::ranges::find(found, layer) == found.end()) found.push_back(layer);
          break;
        }
      }
    }
    return found;
  }

  /// The field that bends a track from the beam spot, at this fraction of the way to the pivot.
  [[nodiscard]] float bending_field(float fraction) const {
    const FieldValue field = detector_.field.at(fraction * middle_.r, std::lerp(detector_.beam.z, middle_.z, fraction));
    return std::abs(field.bz - slope() * field.br);
  }

  [[nodiscard]] float softest_curvature() const { return kCurvaturePerTesla * bending_field(2.0F / 3) / min_pt_; }

  /// The variance of the softest track's kink in azimuth at the pivot, with some of the layers before it.
  [[nodiscard]] float kink_variance() const {
    const float secant = std::hypot(1.0F, slope());
    const float path = pivot_.is_disc() ? secant / std::max(std::abs(slope()), 0.1F) : secant;
    const float inverse_beta2 = 1 + square(kPionMass / (min_pt_ * secant));
    return scattering_power(pivot_.material) * path * inverse_beta2 / square(min_pt_);
  }

  /// The stretch of `other` that tracks from the beam through the slice can cross.
  [[nodiscard]] std::pair<float, float> shadow_on(const Layer& other, Circle softest) const {
    const float beam_offset = std::hypot(detector_.beam.x, detector_.beam.y);
    float low = other.high;
    float high = other.low;
    for (int corner = 0; corner < (impact_ > 0 ? 64 : 32); ++corner) {
      const auto sign = [&](int bit) { return (corner >> bit & 1) != 0 ? 1.0F : -1.0F; };
      const Circle circle{sign(0) > 0 ? softest.curvature : 0, sign(5) > 0 ? std::min(impact_, 0.8F * middle_.r) : 0};
      const float z0 = detector_.beam.z + sign(1) * z0_reach_;
      const Point pivot = point_on(pivot_, sign(2) > 0 ? high_ : low_, sign(3) * (pivot_.thickness / 2 + beam_offset));
      const float face = other.position + sign(4) * (other.thickness / 2 + beam_offset);
      const float rise = (pivot.z - z0) / circle.path_to(pivot.r);
      float v = 0;
      if (!other.is_disc()) {
        v = z0 + rise * circle.path_to(face);
      } else if (const float path = (face - z0) / rise; path > 0 && std::isfinite(path)) {
        v = circle.radius_after(path);
      } else {
        v = other.high;
      }
      low = std::min(low, v);
      high = std::max(high, v);
    }
    return {std::clamp(low, other.low, other.high), std::clamp(high, other.low, other.high)};
  }

  [[nodiscard]] Link link_to(int layer) const {
    const Layer& other = detector_.layers[layer];
    const bool is_outer = layer > index_;
    const float reach = is_outer ? point_on(other, other.low).r : middle_.r;
    const Circle softest{std::min(softest_curvature(), 2 * tuning::kSteepestCrossing / std::max(reach, middle_.r))};
    const auto [low, high] = shadow_on(other, softest);

    const float far_r = point_on(other, is_outer ? high : low, (is_outer ? 1.0F : -1.0F) * other.thickness / 2).r;
    const float near_r = point_on(pivot_, is_outer ? low_ : high_, (is_outer ? -1.0F : 1.0F) * pivot_.thickness / 2).r;
    const float other_r = std::max(point_on(other, (low + high) / 2).r, 1.0F);
    const float gap = std::abs(far_r - near_r);
    const float smaller_r = std::max(std::min(far_r, near_r), 1.0F);
    const float var_impact = square(detector_.beam.sigma_xy) + square(tuning::kHeavyFlavourImpact);

    Link link{};
    link.layer = layer;
    link.max_curvature = softest.curvature;
    link.scattering = kink_variance();
    // The pivot's error moves the votes of its two sides apart, so it counts twice in each.
    link.var_across = square(other.sigma_rphi) + 2 * square(pivot_.sigma_rphi * other_r / middle_.r);
    link.var_radial = square(other.sigma_r) + 2 * square(pivot_.sigma_r);
    link.var_z = square(other.sigma_z) + 2 * square(pivot_.sigma_z);
    link.var_curvature = 8 * var_impact * square((1 / other_r - 1 / middle_.r) / middle_.r);
    const float field_here = bending_field(2.0F / 3);
    const float field_there = bending_field((1 + other_r / middle_.r) / 3);
    link.var_field = field_here > 0 ? std::min(square(field_there / field_here - 1), 1.0F) : 0;

    const float var_turn =
        square(other.sigma_rphi / other_r) + square(pivot_.sigma_rphi / middle_.r) +
        (2 * link.scattering + var_impact / square(smaller_r)) * square(gap / std::max(far_r, near_r)) +
        link.var_radial * square(softest.curvature / 2);
    // The sine of a track's angle to the radius is curvature * r / 2 + impact / r, and each part turns its azimuth.
    const auto impact_turn = [&](float r) {
      return std::asin(std::min(impact_ / std::max(r, 1.0F), tuning::kSteepestCrossing));
    };
    link.max_sine = softest.curvature * std::max(far_r, near_r) / 2 + impact_ / smaller_r + 0.02F;
    const float turn = std::abs(softest.azimuth_at(far_r) - softest.azimuth_at(near_r)) +
                       std::abs(impact_turn(far_r) - impact_turn(near_r)) + tuning::kWindowSigmas * std::sqrt(var_turn);
    link.half_turn = static_cast<int>(std::min(turn / kTwoPi, 0.2F) * 4294967296.0F);

    const float steepness = std::clamp(std::abs(slope()), 0.1F, 100.0F);
    const float var_z =
        link.var_z + link.var_radial * square(steepness) + link.scattering * (1 + square(steepness)) * square(gap);
    const float margin = tuning::kWindowSigmas * std::sqrt(var_z) / (other.is_disc() ? steepness : 1);
    link.low = low - margin;
    link.high = high + margin;
    return link;
  }

  const Detector& detector_;
  float min_pt_;
  int index_;
  const Layer& pivot_;
  float low_, high_;
  Point middle_;
  float z0_reach_;
  float impact_;
};

}  // namespace

int link_layers(const Detector& detector, const Search& search, std::span<const Surface> surfaces, Pass pass,
                LinkTable& table) {
  const Origin origin = origin_of(detector, search, pass);
  int rounds = 0;
  for (int layer = 0; layer < std::ssize(surfaces); ++layer) {
    const Surface& surface = surfaces[layer];
    const auto edge = [&](int slice) { return surface.low + static_cast<float>(slice) / surface.slices_per_mm; };
    for (int index = 0; index < surface.slices; ++index) {
      const bool can_pivot = can_vote(detector.layers[layer]) && (detector.measures_z || pass == Pass::kDisplaced) &&
                             point_on(detector.layers[layer], edge(index + 1)).r >= origin.least_pivot_radius;
      Slice& slice = table.slices.emplace_back(Slice{kNeverPivot, 0, 0, 0, 0, 0});
      if (can_pivot)
        slice = SliceLinker(detector, search, origin, layer, edge(index), edge(index + 1)).link(table.links);
      if (slice.round != kNeverPivot) rounds = std::max(rounds, slice.round + 1);
    }
  }
  return rounds;
}

}  // namespace sagitta::tracking
