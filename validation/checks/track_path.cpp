#include "validation/checks/track_path.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "tracking/geometry/layer_order.hpp"

namespace sagitta::checks {
namespace {

double radius_of(const Point& point) { return std::sqrt(point[0] * point[0] + point[1] * point[1]); }
RadialPoint radial(const Point& point) { return {static_cast<float>(radius_of(point)), static_cast<float>(point[2])}; }

double distance(const Point& a, const Point& b) {
  return std::sqrt((a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]) + (a[2] - b[2]) * (a[2] - b[2]));
}

/// The parabola in space through three hits, by their path.
class Parabola {
 public:
  explicit Parabola(std::span<const Crossing, 3> hits)
      : start_(hits[0].at), first_(hits[0].path), second_(hits[1].path), third_(hits[2].path) {
    for (int axis = 0; axis < 3; ++axis) {
      slope_[axis] = (hits[1].at[axis] - hits[0].at[axis]) / (hits[1].path - hits[0].path);
      const double next_slope = (hits[2].at[axis] - hits[1].at[axis]) / (hits[2].path - hits[1].path);
      bend_[axis] = (next_slope - slope_[axis]) / (hits[2].path - hits[0].path);
    }
  }

  [[nodiscard]] Point at(double path) const {
    Point point = start_;
    for (int axis = 0; axis < 3; ++axis)
      point[axis] += (path - first_) * (slope_[axis] + (path - second_) * bend_[axis]);
    return point;
  }

  void set_direction(const Layer& layer, Crossing& crossing) const {
    constexpr double kFlattest = 0.05;  // the cosine at which a track runs along a sensor rather than through it
    crossing.heading = heading(crossing.path);
    crossing.secant = 1 / std::clamp(std::abs(speed(layer, crossing.at, crossing.path)), kFlattest, 1.0);
  }

  /// Newton's method, from the middle of the stretch.
  [[nodiscard]] std::optional<Crossing> crossing(const Layer& layer, int index, double from, double to) const {
    constexpr int kSteps = 3;
    double path = (from + to) / 2;
    Point point = at(path);
    for (int step = 0; step < kSteps; ++step) {
      path += (layer.position - (layer.is_disc() ? point[2] : radius_of(point))) / speed(layer, point, path);
      point = at(path);
    }
    const double along = layer.is_disc() ? radius_of(point) : point[2];
    if (!(path > from && path < to && along >= layer.low && along <= layer.high) ||
        !layer.outline.holds(point[0], point[1]))
      return std::nullopt;
    Crossing crossing{index, Crossing::Kind::kHole, point, path};
    set_direction(layer, crossing);
    crossing.leverage = leverage(path);
    return crossing;
  }

 private:
  [[nodiscard]] double leverage(double path) const {
    const auto weight2 = [&](double own, double other, double another) {
      const double weight = (path - other) * (path - another) / ((own - other) * (own - another));
      return weight * weight;
    };
    return std::sqrt(1 + weight2(first_, second_, third_) + weight2(second_, first_, third_) +
                     weight2(third_, first_, second_));
  }

  [[nodiscard]] Point heading(double path) const {
    Point heading = slope_;
    for (int axis = 0; axis < 3; ++axis) heading[axis] += (2 * path - first_ - second_) * bend_[axis];
    return heading;
  }

  /// How fast it crosses the layer: the derivative of the radius or of z by the path.
  [[nodiscard]] double speed(const Layer& layer, const Point& point, double path) const {
    const Point ahead = heading(path);
    return layer.is_disc() ? ahead[2] : (point[0] * ahead[0] + point[1] * ahead[1]) / radius_of(point);
  }

  Point start_, slope_{}, bend_{};
  double first_, second_, third_;
};

/// Along the line through a track's first two hits.
double path_from_beam(const Detector& detector, const Crossing& first, const Crossing& second) {
  const auto progress = [&](const Point& point) {
    return detector.has_target ? point[2] - detector.beam.z : radius_of(point);
  };
  const double step = progress(second.at) - progress(first.at);
  return step > 0 ? progress(first.at) / step * second.path : 0;
}

}  // namespace

bool is_prompt(const Detector& detector, const Track& track) {
  constexpr float kSigmas = 4;
  constexpr float kSlack = 0.5F;  // mm, for heavy flavour and for settings that are slightly off
  const BeamSpot& beam = detector.beam;
  const float phi = track.parameters[kPhi];
  const float miss = track.parameters[kD0] - (beam.y * std::cos(phi) - beam.x * std::sin(phi));
  return std::abs(miss) <
         kSlack + kSigmas * std::sqrt(track.covariance[packed(kD0, kD0)] + beam.sigma_xy * beam.sigma_xy);
}

std::vector<Crossing> path_of(const Detector& detector, const LayerIndex& index, HitColumns hits,
                              std::span<const std::int32_t> track_hits, bool is_prompt) {
  constexpr double kLeastStep = 1;  // mm; closer hits give no direction
  std::vector<Crossing> crossings;
  crossings.reserve(2 * track_hits.size());
  std::vector<int> coarse_layers;
  for (const std::int32_t hit : track_hits) {
    const Point at{hits.x[hit], hits.y[hit], detector.measured_z(hits.z_of(hit))};
    const int layer = index.layer_at(radial(at));
    if (layer == LayerIndex::kNone) continue;
    if (detector.measures_z && tracking::is_coarse(detector.layers[layer])) {
      coarse_layers.push_back(layer);
    } else if (crossings.empty()) {
      crossings.push_back({layer, Crossing::Kind::kHit, at, 0});
    } else if (const double step = distance(at, crossings.back().at);
               layer != crossings.back().layer && step > kLeastStep) {
      crossings.push_back({layer, Crossing::Kind::kHit, at, crossings.back().path + step});
    }
  }
  const auto count = static_cast<int>(crossings.size());
  if (count < 3) return {};

  // Layers lie further apart towards the outside, so a step past the end is longer than the last one.
  constexpr double kStepBeyond = 1.7;
  const double before =
      is_prompt ? std::min(kStepBeyond * crossings[1].path, path_from_beam(detector, crossings[0], crossings[1])) : 0;
  const double after = kStepBeyond * (crossings[count - 1].path - crossings[count - 2].path);
  for (int next = 0; next <= count; ++next) {
    const Parabola parabola(std::span<const Crossing, 3>(&crossings[std::clamp(next - 1, 0, count - 3)], 3));
    const double from = next > 0 ? crossings[next - 1].path : -before;
    const double to = next < count ? crossings[next].path : from + after;
    if (next < count) parabola.set_direction(detector.layers[crossings[next].layer], crossings[next]);
    index.for_each_between(radial(parabola.at(from)), radial(parabola.at(to)), [&](int layer) {
      if (std::ranges::contains(crossings, layer, &Crossing::layer)) return;
      std::optional<Crossing> crossing = parabola.crossing(detector.layers[layer], layer, from, to);
      if (!crossing) return;
      if (std::ranges::contains(coarse_layers, layer)) crossing->kind = Crossing::Kind::kCoarseHit;
      crossings.push_back(*crossing);
    });
  }
  std::ranges::sort(crossings, {}, &Crossing::path);
  return crossings;
}

}  // namespace sagitta::checks
