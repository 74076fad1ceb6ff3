#include "common/detector/field.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/event/errors.hpp"
#include "common/event/limits.hpp"

namespace sagitta {
namespace {

float checked_strength(float tesla) {
  if (!(std::abs(tesla) <= limits::kTesla)) {
    throw SettingsError(fmt::format("a field of {} is outside +-{}; give it in tesla", tesla, limits::kTesla));
  }
  return std::abs(tesla);
}

}  // namespace

void BoxMap::fill(const std::function<Triple(const Triple&)>& field) {
  const auto place = [&](int axis, int node) {
    return std::lerp(low[axis], high[axis],
                     static_cast<float>(node) / static_cast<float>(std::max(nodes[axis] - 1, 1)));
  };
  values.clear();
  for (int x = 0; x < nodes[0]; ++x) {
    for (int y = 0; y < nodes[1]; ++y) {
      for (int z = 0; z < nodes[2]; ++z) {
        const Triple value = field({place(0, x), place(1, y), place(2, z)});
        values.append_range(value);
      }
    }
  }
}

Triple BoxMap::at(const Triple& point) const {
  std::array<int, 3> before{};
  Triple past{};
  for (int axis = 0; axis < 3; ++axis) {
    if (nodes[axis] == 1) continue;
    const float share = std::clamp((point[axis] - low[axis]) / (high[axis] - low[axis]), 0.0F, 1.0F);
    const float place = share * static_cast<float>(nodes[axis] - 1);
    before[axis] = std::clamp(static_cast<int>(place), 0, nodes[axis] - 2);
    past[axis] = place - static_cast<float>(before[axis]);
  }
  Triple sum{};
  for (int corner = 0; corner < 8; ++corner) {
    std::size_t node = 0;
    float weight = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const int upper = corner >> axis & 1;
      weight *= upper != 0 ? past[axis] : 1 - past[axis];
      node = node * nodes[axis] + before[axis] + upper;
    }
    for (int part = 0; part < 3 && weight > 0; ++part) sum[part] += weight * values[3 * node + part];
  }
  return sum;
}

int BoxMap::main_axis() const {
  std::array<double, 3> power{0, 0, 1e-30};
  for (std::size_t value = 0; value < values.size(); ++value) power[value % 3] += values[value] * values[value];
  return static_cast<int>(std::ranges::max_element(power) - power.begin());
}

Field::Field(float tesla, int axis) : tesla_(tesla), strongest_(checked_strength(tesla)), main_axis_(axis) {}

Field::Field(BoxMap map) : box_(std::move(map)) {
  double nodes = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const float length = box_.high[axis] - box_.low[axis];
    if (box_.nodes[axis] < 2 || !(length >= 1) || !std::isfinite(length))
      throw SettingsError(
          "a field map needs at least two nodes, 1 mm or more apart, along each of x, y and z; give it in mm");
    nodes *= box_.nodes[axis];
  }
  if (nodes > limits::kBoxNodes)
    throw SettingsError(fmt::format("the field map has {} nodes; the limit is {}", nodes, limits::kBoxNodes));
  if (static_cast<double>(box_.values.size()) != 3 * nodes)
    throw SettingsError("the field map does not have three values for each node of its grid");
  for (const float value : box_.values) strongest_ = std::max(strongest_, checked_strength(value));
  main_axis_ = box_.main_axis();
}

Field::Field(FieldMap map) : map_(std::move(map)) {
  if (map_.r_nodes < 2 || map_.z_nodes < 2 || !(map_.r_max >= 1) || !(map_.z_max - map_.z_min >= 1) ||
      !std::isfinite(map_.r_max + map_.z_max - map_.z_min)) {
    throw SettingsError("a field map needs at least two nodes, 1 mm or more apart, along r and along z; give it in mm");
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

Field Field::solenoid(float tesla, float half_length, float radius, float centre) {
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
  map.z_min += centre, map.z_max += centre;
  return Field(std::move(map));
}

Field Field::dipole(float tesla, float centre, float width) {
  constexpr float kReach = 2.5F;  // in widths; little field is left beyond
  BoxMap map{{2, 33, 101}, {-width, -width, centre - kReach * width}, {width, width, centre + kReach * width}, {}};
  map.fill([&](const Triple& point) {
    // Maxwell's equations give the field off the middle plane from its derivatives there.
    const float along = (point[2] - centre) / width;
    const float height = point[1] / width;
    const float in_plane = tesla * std::exp(-along * along);
    return Triple{0, in_plane * (1 + height * height * (1 - 2 * along * along)), -2 * in_plane * along * height};
  });
  return Field(std::move(map));
}

Triple Field::at(const Triple& point) const {
  if (!box_.values.empty()) return box_.at(point);
  Triple field{};
  field[main_axis_] = tesla_;
  if (is_uniform()) return field;
  const float r = std::max(std::hypot(point[0], point[1]), 1e-6F);
  const FieldValue value = at(r, point[2]);
  return {value.br * point[0] / r, value.br * point[1] / r, value.bz};
}

FieldValue Field::at(float r, float z) const {
  if (map_.bz.empty()) return {0, tesla_};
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
