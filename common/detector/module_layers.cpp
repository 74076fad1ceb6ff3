#include "common/detector/module_layers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include <utility>
#include "common/event/errors.hpp"
#include "common/event/limits.hpp"
#include "common/event/square.hpp"

namespace sagitta {
namespace {

struct Reach {
  float low = INFINITY, high = -INFINITY;

  void add(float value) { low = std::min(low, value), high = std::max(high, value); }
  void add(const Reach& other) { add(other.low), add(other.high); }
};

/// The ranges of coordinates that modules cover.
struct ModuleReach {
  Reach r, x, y, z;

  void add(const ModuleTable& table, const Module& module) {
    Triple previous = module.at(table.sensor_of(module).outline.back());
    float winding = 0;
    table.for_each_corner(module, [&](const Triple& corner) {
      x.add(corner[0]), y.add(corner[1]), z.add(corner[2]);
      const Triple edge = minus(previous, corner);
      const float share =
          std::clamp(-(corner[0] * edge[0] + corner[1] * edge[1]) / std::max(square(edge[0]) + square(edge[1]), 1e-12F),
                     0.0F, 1.0F);
      r.add(std::sqrt(square(corner[0]) + square(corner[1])));
      r.add(std::sqrt(square(corner[0] + share * edge[0]) + square(corner[1] + share * edge[1])));
      if ((previous[1] > 0) != (corner[1] > 0)) winding += std::copysign(1.0F, cross(previous, corner)[2]);
      previous = corner;
    });
    if (winding != 0) r.add(0);  // the axis goes through it
  }
};

/// Its normal is within 30 degrees of the transverse plane.
bool is_in_barrel(const Module& module, bool has_target) { return !has_target && std::abs(module.normal()[2]) < 0.5F; }

struct PlacedModule {
  Module* module;
  ModuleReach reach;
};
using ModuleGroups = std::vector<std::span<PlacedModule>>;

/// Cuts each group wherever its modules leave a gap in a coordinate. That is wider than `least_gap`, and than a share
/// of the radius: outer modules are larger, and are staggered further.
ModuleGroups split_at_gaps(const ModuleGroups& groups, Reach ModuleReach::* along, float least_gap, float share) {
  ModuleGroups parts;
  for (const std::span<PlacedModule> group : groups) {
    std::ranges::sort(group, {}, [&](const PlacedModule& placed) { return (placed.reach.*along).low; });
    auto first = group.begin();
    float end = (first->reach.*along).high;
    for (auto next = first; next != group.end(); ++next) {
      if ((next->reach.*along).low - end > std::max(least_gap, share * next->reach.r.high))
        parts.emplace_back(std::exchange(first, next), next);
      end = std::max(end, (next->reach.*along).high);
    }
    parts.emplace_back(first, group.end());
  }
  return parts;
}

/// A hit's variances along three directions, and the covariance of the first two.
struct ErrorSums {
  std::array<double, 4> sums{};
  int points = 0;

  void add(const Module& module, LocalPoint sigma, const std::array<Triple, 3>& directions) {
    for (const int axis : {0, 1}) {
      const auto part = [&](int direction) {
        return sigma[axis] * dot(axis == 0 ? module.u : module.v, directions[direction]);
      };
      for (int direction = 0; direction < 3; ++direction) sums[direction] += square(part(direction));
      sums[3] += part(0) * part(1);
    }
    ++points;
  }

  [[nodiscard]] float mean(int index) const { return static_cast<float>(sums[index] / points); }
};

/// Of the directions of the first module's axes, the one that cuts most from the far side of the beam.
void set_facing(const ModuleTable& table, std::span<const Module* const> modules, Layer& layer) {
  const Module& first = *modules.front();
  for (const Triple& axis : {first.u, first.v, minus({}, first.u), minus({}, first.v)}) {
    const float length = std::hypot(axis[0], axis[1]);
    const Triple facing{axis[0] / length, axis[1] / length, 0};
    Reach along;
    for (const Module* module : modules)
      table.for_each_corner(*module, [&](const Triple& corner) { along.add(dot(corner, facing)); });
    if (length > 0 && along.low > std::max(layer.outline.least_facing, -layer.high / 2))
      layer.outline.facing = {facing[0], facing[1]}, layer.outline.least_facing = along.low;
  }
}

Layer layer_over(const ModuleTable& table, std::span<const Module* const> modules, bool has_target, Layer layer) {
  ModuleReach reach;
  std::size_t in_barrel = 0;
  for (const Module* module : modules) {
    reach.add(table, *module);
    in_barrel += is_in_barrel(*module, has_target) ? 1 : 0;
    layer.sensor_material +=
        table.sensor_of(*module).thickness / kSiliconRadiationLength / static_cast<float>(modules.size());
    layer.has_strip_modules |= table.sensor_of(*module).has_strips();
  }
  layer.shape = 2 * in_barrel > modules.size() ? Layer::Shape::kBarrel : Layer::Shape::kDisc;
  const Reach& across = layer.is_disc() ? reach.z : reach.r;
  const Reach& along = layer.is_disc() ? reach.r : reach.z;
  constexpr float kFlat = 1e-3F;  // mm
  layer.position = (across.low + across.high) / 2;
  layer.thickness = across.high - across.low < kFlat ? 0 : across.high - across.low;
  layer.low = along.low;
  layer.high = std::max(along.high, along.low + 1);
  if (!layer.is_disc() && across.low < 1)
    throw SettingsError(fmt::format("the modules of layer {} lie along the beam, and reach it", layer.number));
  // Modules all round the beam reach about as far in each direction.
  constexpr float kRound = 0.9F;
  if (layer.is_disc() &&
      (has_target || std::min({-reach.x.low, reach.x.high, -reach.y.low, reach.y.high}) < kRound * layer.high))
    layer.outline = {{reach.x.low, reach.y.low}, {reach.x.high, reach.y.high}};
  if (!has_target && layer.outline != Outline{}) set_facing(table, modules, layer);
  set_layer_errors(table, modules, has_target, INFINITY, layer);
  return layer;
}

}  // namespace

void group_into_layers(ModuleTable& table, bool has_target) {
  constexpr float kLeastGap = 8;           // mm; the sensors of one layer lie nearer, and layers further apart
  constexpr float kStaggerShare = 0.025F;  // of the radius
  std::map<std::tuple<int, int, bool>, std::vector<PlacedModule>> named;
  for (Module& module : table.modules) {
    ModuleReach reach;
    reach.add(table, module);
    const std::uint64_t id = is_acts_id(module.id) ? module.id : 0;
    named[{volume_of(id), layer_of(id), !is_in_barrel(module, has_target)}].push_back({&module, reach});
  }
  int number = 0;
  for (auto& [name, modules] : named) {
    ModuleGroups groups{modules};
    if (!has_target) groups = split_at_gaps(groups, &ModuleReach::r, kLeastGap, kStaggerShare);
    if (std::get<bool>(name))
      groups = split_at_gaps(groups, &ModuleReach::z, kLeastGap, has_target ? 0 : kStaggerShare);
    for (const std::span<PlacedModule> group : groups) {
      ++number;
      for (const PlacedModule& placed : group) placed.module->layer = number;
    }
  }
}

std::vector<Layer> layers_of(const ModuleTable& table, bool has_target, Layer usual) {
  std::map<int, std::vector<const Module*>> numbered;
  for (const Module& module : table.modules) numbered[module.layer].push_back(&module);
  if (std::ssize(numbered) > limits::kLayers)
    throw SettingsError(fmt::format("the modules make {} layers; the limit is {}", numbered.size(), limits::kLayers));
  std::vector<Layer> layers;
  layers.reserve(numbered.size());
  for (const auto& [number, modules] : numbered) {
    usual.number = number;
    layers.push_back(layer_over(table, modules, has_target, usual));
  }
  return layers;
}

void set_layer_errors(const ModuleTable& table, std::span<const Module* const> modules, bool has_target,
                      float sigma_along_strips, Layer& layer) {
  constexpr float kGaussPoint = 0.57735F;  // of the way to the corners, which gives a mean square over the area
  std::map<int, ErrorSums> by_sensor;
  for (const Module* module : modules) {
    const Sensor& sensor = table.sensor_of(*module);
    const LocalPoint sigma{sensor.sigma(0),
                           std::min(sensor.sigma(1), sensor.has_strips() ? sigma_along_strips : INFINITY)};
    ErrorSums& sums = by_sensor[module->sensor];
    for (const LocalPoint& corner : sensor.outline) {
      const Triple at = module->at({kGaussPoint * corner[0], kGaussPoint * corner[1]});
      const float r = std::sqrt(square(at[0]) + square(at[1]));
      const Triple first = has_target || r == 0 ? Triple{1, 0, 0} : Triple{at[0] / r, at[1] / r, 0};
      sums.add(*module, sigma, {first, {-first[1], first[0], 0}, {0, 0, 1}});
    }
  }
  std::array<float, 3> variance{};
  for (const auto& [sensor, sums] : by_sensor) {
    for (int direction = 0; direction < 3; ++direction)
      variance[direction] = std::max(variance[direction], sums.mean(direction));
  }
  if (has_target) {
    layer.var_x = variance[0], layer.var_y = variance[1];
    layer.cov_xy = by_sensor.size() == 1 ? by_sensor.begin()->second.mean(3) : 0;
    variance[0] = variance[1] = std::max(variance[0], variance[1]);
  }
  layer.sigma_r = std::sqrt(variance[0]);
  layer.sigma_rphi = std::sqrt(variance[1]);
  layer.sigma_z = std::sqrt(variance[2]);
}

std::vector<std::vector<const Module*>> modules_by_layer(const ModuleTable& table, std::span<const Layer> layers) {
  std::unordered_map<int, std::size_t> index_of;
  for (std::size_t index = 0; index < layers.size(); ++index) index_of[layers[index].number] = index;
  std::vector<std::vector<const Module*>> modules(layers.size());
  for (const Module& module : table.modules) modules[index_of.at(module.layer)].push_back(&module);
  return modules;
}

}  // namespace sagitta
