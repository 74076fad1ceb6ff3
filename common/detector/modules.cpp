#include "common/detector/modules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/event/errors.hpp"
#include "common/event/limits.hpp"

namespace sagitta {
namespace {

void check_module(const ModuleTable& table, const Module& module) {
  constexpr float kRounding = 2e-3F;  // of axes that are written with three decimals
  const auto fail = [&](const std::string& cause) {
    throw SettingsError(fmt::format("{} {}", module_name(module.id), cause));
  };
  const float skew = dot(module.u, module.v);
  const std::array lengths{std::sqrt(dot(module.u, module.u)), std::sqrt(dot(module.v, module.v))};
  if (!(std::abs(lengths[0] - 1) < kRounding && std::abs(lengths[1] - 1) < kRounding && std::abs(skew) < kRounding)) {
    fail(fmt::format("has axes that are not a rotation: their lengths are {:.4g} and {:.4g}, and their product {:.4g}",
                     lengths[0], lengths[1], skew));
  }
  table.for_each_corner(module, [&](const Triple& corner) {
    if (!std::ranges::all_of(corner, [](float coordinate) { return std::abs(coordinate) < limits::kLength; }))
      fail(fmt::format("reaches beyond the limit of {} mm", limits::kLength));
  });
}

}  // namespace

std::pair<float, float> Sensor::extent(int axis) const {
  const auto [low, high] = std::ranges::minmax(outline, {}, [axis](const LocalPoint& corner) { return corner[axis]; });
  return {low[axis], high[axis]};
}

float Sensor::sigma(int axis) const {
  if (!resolution[axis].empty()) return resolution[axis].front();
  const auto [low, high] = extent(axis);
  return (high - low) / static_cast<float>(std::max(channels[axis], 1)) / std::sqrt(12.0F);
}

std::vector<LocalPoint> trapezoid(float half_u_at_low_v, float half_u_at_high_v, float half_v) {
  return {
      {-half_u_at_low_v, -half_v}, {half_u_at_low_v, -half_v}, {half_u_at_high_v, half_v}, {-half_u_at_high_v, half_v}};
}

std::vector<float> resolution_of_pitch(float pitch) {
  // A particle that fires two cells has passed near their border, which tells more than one cell does.
  constexpr float kGainOfSharedCharge = 0.8F;
  const float one_cell = pitch / std::sqrt(12.0F);
  return {one_cell, kGainOfSharedCharge * one_cell};
}

void ModuleTable::sort_and_check() {
  if (modules.empty()) throw SettingsError("there is no module");
  if (modules.size() > limits::kModules)
    throw SettingsError(fmt::format("there are {} modules; the limit is {}", modules.size(), limits::kModules));
  if (!std::ranges::is_sorted(modules, {}, &Module::id)) std::ranges::sort(modules, {}, &Module::id);
  if (const auto twice = std::ranges::adjacent_find(modules, {}, &Module::id); twice != modules.end())
    throw SettingsError(fmt::format("{} is there twice; each module needs an id of its own", module_name(twice->id)));
  for (const Module& module : modules) check_module(*this, module);
}

std::optional<int> ModuleTable::row_of(std::uint64_t id) const {
  const auto found = std::ranges::lower_bound(modules, id, {}, &Module::id);
  if (found == modules.end() || found->id != id) return std::nullopt;
  return static_cast<int>(found - modules.begin());
}

std::string module_name(std::uint64_t id) {
  if (!is_acts_id(id)) return fmt::format("module {}", id);
  return fmt::format("module {} (volume {}, layer {})", id, volume_of(id), layer_of(id));
}

}  // namespace sagitta
