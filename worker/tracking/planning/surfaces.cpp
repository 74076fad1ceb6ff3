#include "worker/tracking/planning/surfaces.hpp"

#include <algorithm>
#include <cmath>

#include "common/model/material.hpp"
#include "common/model/units.hpp"
#include "worker/tracking/planning/sightlines.hpp"

namespace sagitta::tracking {
namespace {

void make_wall(const Frame& frame, const Layer& layer, Surface& surface) {
  const Triple low = frame.point_of(Triple{layer.outline.low[0], layer.outline.low[1], layer.position});
  const Triple high = frame.point_of(Triple{layer.outline.high[0], layer.outline.high[1], layer.position});
  const Triple variance = frame.turned(Triple{layer.var_x, layer.var_y, 0});
  surface.is_disc = 0;
  surface.position = low[0];
  for (const int axis : {0, 1}) {
    surface.outline_low[axis] = std::min(low[axis + 1], high[axis + 1]);
    surface.outline_high[axis] = std::max(low[axis + 1], high[axis + 1]);
  }
  surface.var_rphi = std::abs(variance[1]);
  surface.var_r = 0;
  surface.var_z = std::abs(variance[2]);
  surface.cov_rphi_z = layer.cov_xy * frame.axes()[1].sign;
}

}  // namespace

std::vector<Surface> make_surfaces(const Frame& frame) {
  const Detector& detector = frame.detector();
  constexpr float kSliceLength = 24;  // mm; well under the length of a vote window
  constexpr float kEdgeDoubt = 5;     // mm; the ragged edge of a layer made of modules
  constexpr int kWallSlices = 6;      // windows on a wall follow each pivot, and only their size goes by the slice
  std::vector<Surface> surfaces;
  int first_slice = 0;
  for (const Layer& layer : detector.layers) {
    const int slices = detector.has_target
                           ? kWallSlices
                           : std::clamp(static_cast<int>((layer.high - layer.low) / kSliceLength), 16, 128);
    const float edge_doubt = std::min(kEdgeDoubt, (layer.high - layer.low) / 50);
    surfaces.push_back({
        .is_disc = layer.is_disc() ? 1 : 0,
        .is_live = layer.is_live() ? 1 : 0,
        .is_coarse = detector.measures_z && is_coarse(layer) ? 1 : 0,
        .is_ideal = layer.thickness == 0 ? 1 : 0,
        .position = layer.position,
        .half_thickness = layer.thickness / 2,
        .low = layer.low,
        .high = layer.high,
        .outline_low = {layer.outline.low[0], layer.outline.low[1]},
        .outline_high = {layer.outline.high[0], layer.outline.high[1]},
        .margin = detector.measures_z ? (layer.is_plane() || layer.outline != Outline{} ? edge_doubt : kEdgeDoubt) +
                                            layer.thickness + layer.sigma_along()
                                      : 0,
        .var_rphi = layer.sigma_rphi * layer.sigma_rphi,
        .var_r = layer.sigma_r * layer.sigma_r,
        .var_z = layer.sigma_z * layer.sigma_z,
        .scattering = scattering_power(layer.material),
        .energy_loss = ionisation_loss(layer.material),
        .hole_cost = -std::log(std::max(1 - layer.efficiency, 0.005F)),
        .first_slice = first_slice,
        .slices = slices,
        .slices_per_mm = static_cast<float>(slices) / (layer.high - layer.low),
    });
    if (detector.has_target) make_wall(frame, layer, surfaces.back());
    first_slice += slices;
  }
  return surfaces;
}

std::vector<StripRuler> make_rulers(const Frame& frame) {
  // Two particles are seldom this near, and a file's rounding seldom moves a hit so far.
  constexpr float kStepsPerResolution = 8;
  std::vector<StripRuler> rulers;
  for (const Layer& layer : frame.detector().layers) {
    const Strips& strips = layer.strips;
    if (!strips.exist()) {
      rulers.push_back({.is_pixel = 1});
      continue;
    }
    const auto across = [&](float angle) {
      const float steps_per_mm = kStepsPerResolution / strips.resolution;
      return frame.turned(Triple{std::cos(angle) * steps_per_mm, std::sin(angle) * steps_per_mm, 0});
    };
    const Triple front = across(strips.angles[0]);
    const Triple back = across(strips.angles[1]);
    // Strips that lie in line belong to different sensors if they are a sensor apart.
    const bool run_along_y = std::abs(strips.angles[0]) + std::abs(strips.angles[1]) <= kPi / 2;
    const Triple along =
        frame.turned(run_along_y ? Triple{0, 1 / strips.sensor[1], 0} : Triple{1 / strips.sensor[0], 0, 0});
    rulers.push_back({0, front[1], front[2], back[1], back[2], along[1], along[2]});
  }
  return rulers;
}

}  // namespace sagitta::tracking
