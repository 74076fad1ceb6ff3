#include "tracking/planning/field_grid.hpp"

#include <algorithm>
#include <cmath>

#include "common/event/units.hpp"
#include "tracking/planning/config.hpp"
#include "tracking/propagation/config.hpp"

namespace sagitta::tracking {
namespace {

void add_axial_field(const FieldMap& map, FieldGrid& grid, Packer& packer) {
  grid.kind = FieldGrid::kAxial;
  grid.nodes[0] = map.r_nodes;
  grid.nodes[2] = map.z_nodes;
  grid.nodes_per_mm[0] = static_cast<float>(map.r_nodes - 1) / map.r_max;
  grid.nodes_per_mm[2] = static_cast<float>(map.z_nodes - 1) / (map.z_max - map.z_min);
  grid.low[2] = map.z_min;
  packer.add(grid.br, map.br);
  packer.add(grid.bz, map.bz);
}

/// The longest step in mm. It is shorter where the field has sharper edges along the beam.
float longest_step(const BoxMap& map, const BeamSpot& target) {
  const float spacing = (map.high[0] - map.low[0]) / static_cast<float>(map.nodes[0] - 1);
  const auto field_at = [&](int node) {
    return map.at({map.low[0] + spacing * static_cast<float>(node), target.y, target.z})[2];
  };
  float strongest = 0;
  float sharpest = 1e-20F;
  for (int node = 0; node < map.nodes[0]; ++node) {
    strongest = std::max(strongest, std::abs(field_at(node)));
    if (node > 0 && node + 1 < map.nodes[0])
      sharpest = std::max(sharpest, std::abs(field_at(node - 1) - 2 * field_at(node) + field_at(node + 1)));
  }
  return std::clamp(spacing * std::sqrt(PropagationConfig::kDipoleStepTolerance * strongest / sharpest),
                    PropagationConfig::kMinDipoleStep, PropagationConfig::kMaxDipoleStep);
}

BoxMap add_box_field(const Frame& frame, FieldGrid& grid, Packer& packer) {
  const BoxMap& given = frame.detector().field.box();
  BoxMap map{{}, frame.point_of(given.low), frame.point_of(given.high), {}};
  for (int axis = 0; axis < 3; ++axis) {
    if (map.low[axis] > map.high[axis]) std::swap(map.low[axis], map.high[axis]);
    grid.nodes[axis] = map.nodes[axis] = given.nodes[frame.axes()[axis].source];
    grid.low[axis] = map.low[axis];
    grid.nodes_per_mm[axis] = static_cast<float>(map.nodes[axis] - 1) / (map.high[axis] - map.low[axis]);
  }
  map.fill([&](const Triple& point) { return frame.field_at(point); });
  grid.kind = FieldGrid::kBox;
  grid.longest_step = longest_step(map, frame.beam());
  packer.add(grid.box, map.values);
  grid.box = map.values.data();
  return map;
}

float central_bend(const Frame& frame) {
  const Detector& detector = frame.detector();
  const BeamSpot& beam = frame.beam();
  if (!detector.has_target) return -kCurvaturePerTesla * detector.field.at(0, beam.z).bz;
  const float length = detector.layers.back().position - detector.beam.z;
  float sum = 0;
  for (int place = 0; place < PlanningConfig::kMeanFieldPoints; ++place)
    sum += frame.field_at(
        {length * (static_cast<float>(place) + 0.5F) / PlanningConfig::kMeanFieldPoints, beam.y, beam.z})[2];
  return -kCurvaturePerTesla * sum / PlanningConfig::kMeanFieldPoints;
}

}  // namespace

BoxMap add_field(const Frame& frame, FieldGrid& grid, Packer& packer) {
  const Detector& detector = frame.detector();
  grid.is_dipole = detector.has_target;
  grid.central_bend = central_bend(frame);
  if (!detector.field.map().bz.empty() && !detector.has_target) add_axial_field(detector.field.map(), grid, packer);
  return detector.field.box().values.empty() ? BoxMap{} : add_box_field(frame, grid, packer);
}

}  // namespace sagitta::tracking
