#include "common/model/field.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/model/errors.hpp"
#include "common/model/limits.hpp"

namespace sagitta {
namespace {

float checked_strength(float tesla) {
  if (!(std::abs(tesla) <= limits::kTesla)) {
    throw SettingsError(fmt::format("a field of {} is outside +-{}; give it in tesla", tesla, limits::kTesla));
  }
  return std::abs(tesla);
}

}  // namespace

Field::Field(float tesla) : tesla_(tesla), strongest_(checked_strength(tesla)) {}

Field::Field(FieldMap map) : map_(std::move(map)) {
  if (map_.r_nodes < 2 || map_.z_nodes < 2 || !(map_.r_max >= 1) || !(map_.z_max - map_.z_min >= 1) ||
      !std::isfinite(map_.r_max + map_.z_max - map_.z_min)) {
    throw SettingsError("a field map needs at least two nodes, 1 mm or more apart, along r and along z");
  }
  const auto nodes = static_cast<std::size_t>(map_.r_nodes) * static_cast<std::size_t>(map_.z_nodes);
  if (nodes > limits::kFieldNodes) {
    throw SettingsError(fmt::format("the field map has {} nodes; the limit is {}", nodes, limits::kFieldNodes));
  }
  if (map_.br.size() != nodes || map_.bz.size() != nodes) {
    throw SettingsError("the field map does not have one value for each node of its grid");
  }
  for (std::size_t node = 0; node < nodes; ++node) {
    strongest_ = std::max({strongest_, checked_strength(map_.br[node]), checked_strength(map_.bz[node])});
  }
}

Field Field::solenoid(float tesla, float half_length, float radius) {
  constexpr int kRadialNodes = 17;
  constexpr int kAxialNodes = 129;
  constexpr float kReach = 1.5F;  // in half lengths; little field is left beyond
  const auto unscaled = [&](double z) {
    const auto end = [&](double distance) { return distance / std::sqrt(distance * distance + radius * radius); };
    return end(half_length - z) + end(half_length + z);
  };
  const auto on_axis = [&](double z) { return tesla * unscaled(z) / unscaled(0); };
  FieldMap map{kRadialNodes, kAxialNodes, radius, -kReach * half_length, kReach * half_length, {}, {}};
  const double step = radius / 50.0;
  for (int row = 0; row < kAxialNodes; ++row) {
    const double z = map.z_min + static_cast<double>(map.z_max - map.z_min) * row / (kAxialNodes - 1);
    const double slope = (on_axis(z + step) - on_axis(z - step)) / (2 * step);
    const double bend = (on_axis(z + step) - 2 * on_axis(z) + on_axis(z - step)) / (step * step);
    for (int column = 0; column < kRadialNodes; ++column) {
      // Maxwell's equations give the field off the axis from its derivatives on it.
      const double r = static_cast<double>(radius) * column / (kRadialNodes - 1);
      map.br.push_back(static_cast<float>(-r / 2 * slope));
      map.bz.push_back(static_cast<float>(on_axis(z) - r * r / 4 * bend));
    }
  }
  return Field(std::move(map));
}

FieldValue Field::at(float r, float z) const {
  if (is_uniform()) return {0, tesla_};
  const float across = std::clamp(r / map_.r_max, 0.0F, 1.0F) * static_cast<float>(map_.r_nodes - 1);
  const float along =
      std::clamp((z - map_.z_min) / (map_.z_max - map_.z_min), 0.0F, 1.0F) * static_cast<float>(map_.z_nodes - 1);
  const int column = std::min(static_cast<int>(across), map_.r_nodes - 2);
  const int row = std::min(static_cast<int>(along), map_.z_nodes - 2);
  const auto blend = [&](const std::vector<float>& values) {
    const auto in_row = [&](int node) {
      return std::lerp(values[node], values[node + 1], across - static_cast<float>(column));
    };
    const int corner = row * map_.r_nodes + column;
    return std::lerp(in_row(corner), in_row(corner + map_.r_nodes), along - static_cast<float>(row));
  };
  return {blend(map_.br), blend(map_.bz)};
}

}  // namespace sagitta
