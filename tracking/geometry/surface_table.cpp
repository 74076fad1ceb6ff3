#include "tracking/geometry/surface_table.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include <numeric>
#include "common/detector/material.hpp"
#include "common/event/units.hpp"
#include "tracking/binning/config.hpp"
#include "tracking/geometry/layer_order.hpp"
#include "tracking/planning/config.hpp"

namespace sagitta::tracking {
namespace {

void make_plane(const Frame& frame, const Layer& layer, Surface& surface) {
  const Triple low = frame.point_of(Triple{layer.outline.low[0], layer.outline.low[1], layer.position});
  const Triple high = frame.point_of(Triple{layer.outline.high[0], layer.outline.high[1], layer.position});
  const Triple variance = frame.turned(Triple{layer.var_x, layer.var_y, 0});
  surface.is_disc = 0;
  surface.position = low[0];

  std::tie(surface.first_low, surface.first_high) = std::minmax(low[1], high[1]);
  std::tie(surface.second_low, surface.second_high) = std::minmax(low[2], high[2]);
  surface.var_rphi = std::abs(variance[1]);
  surface.var_r = 0;
  surface.var_z = std::abs(variance[2]);
  surface.cov_rphi_z = layer.cov_xy * frame.axes()[1].sign;
}

}  // namespace

void set_material(const Frame& frame, const Layer& layer, Surface& surface) {
  surface.material = layer.material;
  surface.scattering = scattering_power(layer.material);
  surface.sensor_material = std::min(layer.sensor_material, layer.material);
  const bool is_backward = layer.is_disc() && layer.position < frame.detector().beam.z;
  surface.support = surface.position + (is_backward ? -layer.support_depth : layer.support_depth);
}

std::vector<Surface> make_surfaces(const Frame& frame) {
  const Detector& detector = frame.detector();
  const float thickest = std::ranges::max(detector.layers, {}, &Layer::thickness).thickness;
  std::vector<Surface> surfaces;
  int first_slice = 0;
  for (const Layer& layer : detector.layers) {
    const int slices = detector.has_target
                           ? PlanningConfig::kPlaneSlices
                           : std::clamp(static_cast<int>((layer.high - layer.low) / PlanningConfig::kSliceLength),
                                        PlanningConfig::kMinSlices, PlanningConfig::kMaxSlices);
    const float edge_margin =
        std::min(PlanningConfig::kEdgeMargin, (layer.high - layer.low) / PlanningConfig::kSizePerEdgeMargin);
    surfaces.push_back({
        .is_disc = layer.is_disc() ? 1 : 0,
        .is_live = layer.is_live() ? 1 : 0,
        .is_coarse = detector.measures_z && is_coarse(layer) ? 1 : 0,
        .is_ideal = layer.thickness == 0 ? 1 : 0,
        .position = layer.position,
        .half_thickness = layer.thickness / 2,
        .low = layer.low,
        .high = layer.high,
        .first_low = layer.outline.low[0],
        .first_high = layer.outline.high[0],
        .second_low = layer.outline.low[1],
        .second_high = layer.outline.high[1],
        .facing_x = layer.outline.facing[0],
        .facing_y = layer.outline.facing[1],
        .least_facing = layer.outline.least_facing,
        .margin = detector.measures_z
                      ? (layer.is_plane() || layer.outline != Outline{} ? edge_margin : PlanningConfig::kEdgeMargin) +
                            layer.thickness + layer.sigma_along()
                      : 0,
        .behind = layer.is_live() ? 0 : PlanningConfig::kEdgeMargin + 2 * thickest,
        .var_rphi = layer.sigma_rphi * layer.sigma_rphi,
        .var_r = layer.sigma_r * layer.sigma_r,
        .var_z = layer.sigma_z * layer.sigma_z,
        .hole_cost = -std::log(std::max(1 - layer.efficiency, PlanningConfig::kMinInefficiency)),
        .first_slice = first_slice,
        .slices = slices,
        .slices_per_mm = static_cast<float>(slices) / (layer.high - layer.low),
        .var_time = square(kSpeedOfLight * layer.sigma_time),
        .has_strip_modules = layer.has_strip_modules ? 1 : 0,
    });
    if (detector.has_target) make_plane(frame, layer, surfaces.back());
    set_material(frame, layer, surfaces.back());
    first_slice += slices;
  }
  return surfaces;
}

std::vector<int> first_layers_between(const std::vector<Layer>& layers, bool with_voting) {
  struct Box {
    float r_low, r_high, z_low, z_high;
  };
  std::vector<Box> boxes;
  for (const Layer& layer : layers) {
    const float before = layer.position - layer.thickness / 2;
    const float after = layer.position + layer.thickness / 2;
    boxes.push_back(layer.is_disc() ? Box{layer.low, layer.high, before, after}
                                    : Box{before, after, layer.low, layer.high});
  }
  const auto count = static_cast<int>(layers.size());
  std::vector<int> first;
  for (int from = 0; from < count; ++from) {
    for (int to = 0; to < count; ++to) {
      const Box& a = boxes[from];
      const Box& b = boxes[to];
      const auto is_between = [&](int index) {
        if (layers[index].material == 0 || (can_seed(layers[index]) && !with_voting)) return false;
        const Box& box = boxes[index];
        return box.r_high >= std::min(a.r_low, b.r_low) && box.r_low <= std::max(a.r_high, b.r_high) &&
               box.z_high >= std::min(a.z_low, b.z_low) && box.z_low <= std::max(a.z_high, b.z_high);
      };
      int layer = from;
      while (layer != to && (layer == from || !is_between(layer))) layer += to > from ? 1 : -1;
      first.push_back(layer);
    }
  }
  return first;
}

std::vector<int> seed_group_order(std::span<const Surface> surfaces, int groups) {
  std::vector<float> side(groups);
  for (const Surface& surface : surfaces)
    std::fill(side.begin() + surface.first_slice / kSlicesPerGroup, side.end(),
              std::round(2 * surface.facing_x + surface.facing_y));
  std::vector<int> order(groups);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int group) { return side[group]; });
  return order;
}

std::vector<StripAxes> make_strip_axes(const Frame& frame) {
  std::vector<StripAxes> strip_axes;
  for (const Layer& layer : frame.detector().layers) {
    const Strips& strips = layer.strips;
    if (!strips.exist()) {
      strip_axes.push_back({.is_pixel = 1});
      continue;
    }
    const auto across = [&](float angle) {
      const float steps_per_mm = BinningConfig::kStripStepsPerResolution / strips.resolution;
      return frame.turned(Triple{std::cos(angle) * steps_per_mm, std::sin(angle) * steps_per_mm, 0});
    };
    const Triple front = across(strips.angles[0]);
    const Triple back = across(strips.angles[1]);
    // Strips that lie in line belong to different sensors if they are a sensor apart.
    const bool run_along_y = std::abs(strips.angles[0]) + std::abs(strips.angles[1]) <= kPi / 2;
    const Triple along =
        frame.turned(run_along_y ? Triple{0, 1 / strips.sensor[1], 0} : Triple{1 / strips.sensor[0], 0, 0});
    strip_axes.push_back({0, front[1], front[2], back[1], back[2], along[1], along[2]});
  }
  return strip_axes;
}

}  // namespace sagitta::tracking
