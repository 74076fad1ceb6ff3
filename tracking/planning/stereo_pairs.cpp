#include "tracking/planning/stereo_pairs.hpp"

#include <algorithm>
#include <cmath>

#include "common/detector/module_layers.hpp"
#include "common/event/units.hpp"
#include "tracking/planning/config.hpp"

namespace sagitta::tracking {
namespace {

float stereo_sine(const Module& one, const Module& other) { return std::abs(dot(one.u, other.v)); }
float gap_between(const Module& one, const Module& other) {
  return std::abs(dot(minus(other.centre, one.centre), one.normal()));
}

/// The nearest of the candidates that lies face to face with the module, at another angle. They are sorted by x.
const Module* facing(const ModuleTable& table, const Module& module, std::span<const Module* const> candidates) {
  const auto [low, high] = table.sensor_of(module).extent(0);
  const Module* nearest = nullptr;
  float least = square(PlanningConfig::kMaxStereoDistance);
  auto next = std::ranges::lower_bound(candidates, module.centre[0] - PlanningConfig::kMaxStereoDistance, {},
                                       [](const Module* other) { return other->centre[0]; });
  for (int tried = 0; next != candidates.end() && tried < PlanningConfig::kMaxStereoTries; ++next, ++tried) {
    const Module& other = **next;
    if (other.centre[0] > module.centre[0] + PlanningConfig::kMaxStereoDistance) break;
    const Triple apart = minus(other.centre, module.centre);

    if (dot(apart, apart) < least && 4 * std::abs(dot(apart, module.u)) < high - low &&
        std::abs(dot(module.normal(), other.normal())) > PlanningConfig::kParallelCosine &&
        stereo_sine(module, other) > PlanningConfig::kMinStereoAngle)
      nearest = &other, least = dot(apart, apart);
  }
  return nearest;
}

}  // namespace

std::vector<int> stereo_partners(const Detector& detector) {
  const ModuleTable& table = *detector.modules;
  const auto row_of = [&](const Module* module) { return static_cast<int>(module - table.modules.data()); };
  std::vector<int> chosen(table.modules.size(), -1);
  for (std::vector<const Module*>& strips : modules_by_layer(table, detector.layers)) {
    std::erase_if(strips,
                  [&](const Module* module) { return !module->is_live || !table.sensor_of(*module).has_strips(); });
    std::ranges::stable_sort(strips, {}, [](const Module* module) { return module->centre[0]; });
    for (const Module* module : strips) {
      if (const Module* other = facing(table, *module, strips)) chosen[row_of(module)] = row_of(other);
    }
  }
  std::vector<int> partners = chosen;
  for (int row = 0; row < std::ssize(chosen); ++row) {
    if (chosen[row] >= 0 && chosen[chosen[row]] != row) partners[row] = -1;
  }
  return partners;
}

void sharpen_stereo_layers(Detector& detector, std::span<const int> partners, float min_pt) {
  const ModuleTable& table = *detector.modules;
  const auto modules = modules_by_layer(table, detector.layers);
  for (std::size_t index = 0; index < modules.size(); ++index) {
    double sum = 0;
    std::size_t paired = 0;
    for (const Module* module : modules[index]) {
      const int partner = partners[module - table.modules.data()];
      if (partner < 0) continue;
      // A space point takes the track for straight from the beam spot, so its turn shows over the gap between the
      // sides.
      const Triple way = minus(module->centre, {detector.beam.x, detector.beam.y, detector.beam.z});
      const Triple field = detector.field.at(module->centre);
      const float turn = kCurvaturePerTesla * std::sqrt(dot(field, field)) / min_pt / 2 *
                         (detector.has_target ? way[2] : std::hypot(way[0], way[1]));
      const float path = gap_between(*module, table.modules[partner]) * std::sqrt(dot(way, way)) /
                         std::max(std::abs(dot(way, module->normal())), 1.0F);
      const float across_field = detector.has_target ? 1 : std::hypot(way[0], way[1]) / std::sqrt(dot(way, way));
      sum += (2 * square(table.sensor_of(*module).sigma(0)) + square(turn * path * across_field) / 3) /
             square(stereo_sine(*module, table.modules[partner]));
      ++paired;
    }
    if (2 * paired <= modules[index].size()) continue;
    set_layer_errors(table, modules[index], detector.has_target,
                     static_cast<float>(std::sqrt(sum / static_cast<double>(paired))), detector.layers[index]);
  }
}

}  // namespace sagitta::tracking
