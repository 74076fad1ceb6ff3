#include "tracking/geometry/layer_order.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <tuple>

#include "tracking/config.hpp"
#include "tracking/planning/config.hpp"

namespace sagitta::tracking {
namespace {

std::vector<int> layers_along(const StraightRay& line, const std::vector<Layer>& layers) {
  std::vector<std::pair<float, int>> crossings;
  for (int layer = 0; layer < std::ssize(layers); ++layer) {
    if (const auto r = line.crossing(layers[layer])) crossings.emplace_back(*r, layer);
  }
  std::ranges::sort(crossings);
  std::vector<int> order(crossings.size());
  std::ranges::transform(crossings, order.begin(), &std::pair<float, int>::second);
  return order;
}

/// A topological order. Where rays disagree or say nothing, the layer nearer to the beam goes first.
std::vector<int> outward_order(const std::vector<Layer>& layers, const std::vector<std::vector<bool>>& precedes) {
  const auto count = static_cast<int>(layers.size());
  std::vector<int> waiting_for(count);
  for (const auto& later : precedes) {
    for (int layer = 0; layer < count; ++layer) waiting_for[layer] += later[layer] ? 1 : 0;
  }
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (auto next = order.begin(); next != order.end(); ++next) {
    std::iter_swap(next, std::ranges::min_element(next, order.end(), {}, [&](int index) {
                     const Layer& layer = layers[index];
                     return std::tuple(waiting_for[index], layer.is_disc() ? layer.high : layer.position,
                                       std::abs(layer.position), layer.position, layer.low);
                   }));
    for (int layer = 0; layer < count; ++layer) waiting_for[layer] -= precedes[*next][layer] ? 1 : 0;
  }
  return order;
}

/// The beam may be tilted, so these lines go from the target itself to points of each plane.
void count_layers_from_target(const Detector& detector, const std::vector<std::array<float, 2>>& azimuths,
                              LayerOrder& layer_order) {
  const BeamSpot& target = detector.beam;
  for (const Layer& aim : detector.layers) {
    for (const auto& [cosine, sine] : azimuths) {
      for (int step = 0; step < PlanningConfig::kRaysPerPlane; ++step) {
        const float radius =
            std::lerp(aim.low, aim.high, (static_cast<float>(step) + 0.5F) / PlanningConfig::kRaysPerPlane);
        int crossed = 0;
        int live = 0;
        for (const Layer& layer : detector.layers) {
          const float share = (layer.position - target.z) / (aim.position - target.z);
          const float x = std::lerp(target.x, radius * cosine, share);
          const float y = std::lerp(target.y, radius * sine, share);
          const float r = std::sqrt(x * x + y * y);
          if (r < layer.low || r > layer.high || !layer.outline.holds(x, y)) continue;
          ++crossed;
          live += layer.is_live() ? 1 : 0;
        }
        layer_order.most_crossed = std::max(layer_order.most_crossed, crossed);
        layer_order.most_live_crossed = std::max(layer_order.most_live_crossed, live);
      }
    }
  }
}

}  // namespace

std::vector<std::array<float, 2>> probe_azimuths(const Detector& detector) {
  if (std::ranges::all_of(detector.layers, [](const Layer& layer) { return layer.outline == Outline{}; }))
    return {{1, 0}};
  constexpr float kDiagonal = std::numbers::sqrt2_v<float> / 2;
  std::vector<std::array<float, 2>> azimuths{{1, 0},  {kDiagonal, kDiagonal},   {0, 1},  {-kDiagonal, kDiagonal},
                                             {-1, 0}, {-kDiagonal, -kDiagonal}, {0, -1}, {kDiagonal, -kDiagonal}};
  // An arm off the axis may lie between those.
  for (const Layer& layer : detector.layers) {
    const auto middle = [&](int axis) {
      return (std::max(layer.outline.low[axis], -layer.high) + std::min(layer.outline.high[axis], layer.high)) / 2;
    };
    const float radius = std::hypot(middle(0), middle(1));
    const auto meets = [&](const auto& azimuth) {
      return layer.outline.holds(radius * azimuth[0], radius * azimuth[1]);
    };
    if (radius > 0 && std::ranges::none_of(azimuths, meets))
      azimuths.push_back({middle(0) / radius, middle(1) / radius});
  }
  return azimuths;
}

bool is_two_way(const Detector& detector) {
  return !detector.has_target &&
         std::ranges::none_of(detector.layers, [](const Layer& layer) { return layer.is_live() && !layer.is_disc(); });
}

LayerOrder order_layers(const Detector& detector) {
  const std::vector<Layer>& layers = detector.layers;
  LayerOrder layer_order;
  std::vector precedes(layers.size(), std::vector<bool>(layers.size()));
  std::vector<float> crossings(layers.size(), 1);
  const auto azimuths = probe_azimuths(detector);
  for (int step = 0; step <= PlanningConfig::kEtaSteps; ++step) {
    const float share = static_cast<float>(step) / PlanningConfig::kEtaSteps;
    const float slope = std::sinh(detector.has_target ? PlanningConfig::kMaxTargetEta * share
                                                      : PlanningConfig::kMaxEta * (2 * share - 1));
    for (const float sigmas : {-TrackingConfig::kBeamSigmas, 0.0F, TrackingConfig::kBeamSigmas}) {
      const auto path = layers_along(
          {detector.beam.z + sigmas * detector.beam.sigma_z, slope, azimuths[step % azimuths.size()]}, layers);
      for (std::size_t i = 1; i < path.size(); ++i) precedes[path[i - 1]][path[i]] = true;
      for (const int layer : path) crossings[layer] += 1;
      const auto live = std::ranges::count_if(path, [&](int layer) { return layers[layer].is_live(); });
      layer_order.most_crossed = std::max(layer_order.most_crossed, static_cast<int>(path.size()));
      layer_order.most_live_crossed = std::max(layer_order.most_live_crossed, static_cast<int>(live));
    }
  }
  if (detector.has_target) count_layers_from_target(detector, azimuths, layer_order);
  std::vector<int> order = outward_order(layers, precedes);
  if (detector.has_target || is_two_way(detector))
    std::ranges::sort(order, {}, [&](int index) {
      return std::tuple(layers[index].is_disc(), layers[index].position, layers[index].low);
    });
  for (const int index : order) {
    layer_order.layers.push_back(layers[index]);
    // The root allows for secondaries, which fill the outer layers beyond their share of the rays.
    layer_order.hit_share.push_back(layers[index].is_live() ? std::sqrt(crossings[index]) : 0);
  }
  const float total = std::max(std::reduce(layer_order.hit_share.begin(), layer_order.hit_share.end()), 1.0F);
  for (float& share : layer_order.hit_share) share /= total;
  return layer_order;
}

}  // namespace sagitta::tracking
