#include "common/files/field_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "common/files/table_reader.hpp"
#include "common/model/errors.hpp"
#include "common/model/limits.hpp"

namespace sagitta {
namespace {

struct Node {
  Triple at, field;
};

struct Axis {
  float low = 0, high = 0;
  int nodes = 1;

  [[nodiscard]] float step() const { return nodes > 1 ? (high - low) / static_cast<float>(nodes - 1) : 1; }
  [[nodiscard]] float place(float value) const { return (value - low) / step(); }
};

Axis axis_of(const std::vector<Node>& nodes, int dimension) {
  std::vector<float> values(nodes.size());
  std::ranges::transform(nodes, values.begin(), [&](const Node& node) { return node.at[dimension]; });
  std::ranges::sort(values);
  const auto distinct = std::unique(values.begin(), values.end()) - values.begin();
  return {values.front(), values[distinct - 1], static_cast<int>(distinct)};
}

/// The nodes in their places. A map in r and z is the half-plane y = 0.
BoxMap arrange(const std::vector<Node>& nodes) {
  const std::array axes{axis_of(nodes, 0), axis_of(nodes, 1), axis_of(nodes, 2)};
  if (1.0 * axes[0].nodes * axes[1].nodes * axes[2].nodes != static_cast<double>(nodes.size()))
    throw EventError("its rows do not fill a grid once");
  BoxMap grid{{axes[0].nodes, axes[1].nodes, axes[2].nodes},
              {axes[0].low, axes[1].low, axes[2].low},
              {axes[0].high, axes[1].high, axes[2].high},
              std::vector(3 * nodes.size(), NAN)};
  for (const Node& node : nodes) {
    std::size_t index = 0;
    for (int dimension = 0; dimension < 3; ++dimension) {
      const float place = axes[dimension].place(node.at[dimension]);
      if (!(std::abs(place - std::round(place)) < 0.02F)) throw EventError("its nodes are not evenly spaced");
      index = index * axes[dimension].nodes + std::lround(place);
    }
    if (!std::isnan(grid.values[3 * index])) throw EventError("two of its rows are for the same point");
    std::ranges::copy(node.field, &grid.values[3 * index]);
  }
  return grid;
}

BoxMap thinned(const BoxMap& grid) {
  BoxMap map{grid.nodes, grid.low, grid.high, {}};
  while (map.nodes[0] * map.nodes[1] * map.nodes[2] > limits::kBoxNodes) {
    int& most = *std::ranges::max_element(map.nodes);
    most = (most + 1) / 2;
  }
  if (map.nodes == grid.nodes) return grid;
  map.fill([&](const Triple& point) { return grid.at(point); });
  return map;
}

std::vector<Node> read_nodes(TableReader table) {
  const bool is_cartesian = table.find({"bx"}).has_value();
  const std::array<std::optional<int>, 6> columns{table.column(is_cartesian ? "x" : "r"),
                                                  is_cartesian ? std::optional(table.column("y")) : std::nullopt,
                                                  table.column("z"),
                                                  table.column(is_cartesian ? "bx" : "br"),
                                                  is_cartesian ? std::optional(table.column("by")) : std::nullopt,
                                                  table.column("bz")};
  std::vector<Node> nodes;
  while (table.next_row()) {
    if (nodes.size() == limits::kFieldRows)
      table.fail(fmt::format("the map has more than the limit of {} rows", limits::kFieldRows));
    Node& node = nodes.emplace_back();
    for (int i = 0; i < 6; ++i) (i < 3 ? node.at : node.field)[i % 3] = columns[i] ? table.number(*columns[i]) : 0;
  }
  if (nodes.empty()) table.fail("the map has no rows");
  return nodes;
}

FieldMap half_plane(const BoxMap& grid) {
  const Axis x{grid.low[0], grid.high[0], grid.nodes[0]};
  const Axis z{grid.low[2], grid.high[2], grid.nodes[2]};
  if (x.nodes < 2 || z.nodes < 2 || !(x.high > 0) || x.low > x.step())
    throw EventError("its grid must have several nodes along r and z and reach the axis");
  const bool is_mirrored = z.low == 0;
  FieldMap map{std::clamp(static_cast<int>(std::lround(x.high / x.step())), 1, x.nodes) + 1,
               is_mirrored ? 2 * z.nodes - 1 : z.nodes,
               x.high,
               is_mirrored ? -z.high : z.low,
               z.high,
               {},
               {}};
  for (int row = 0; row < map.z_nodes; ++row) {
    const float along =
        is_mirrored ? static_cast<float>(row - (z.nodes - 1)) * z.step() : z.low + static_cast<float>(row) * z.step();
    for (int column = 0; column < map.r_nodes; ++column) {
      const Triple field = grid.at({map.r_max * static_cast<float>(column) / static_cast<float>(map.r_nodes - 1), 0,
                                    is_mirrored ? std::abs(along) : along});
      map.br.push_back(is_mirrored && along < 0 ? -field[0] : field[0]);
      map.bz.push_back(field[2]);
    }
  }
  return map;
}

void check_symmetry(const std::vector<Node>& nodes, const Field& field) {
  constexpr double kTolerance = 0.05;  // of the root mean square; a coil's edges interpolate roughly

  double strength = 0;
  double mismatch = 0;
  for (const auto& [at, given] : nodes) {
    const float r = std::hypot(at[0], at[1]);
    if (r > field.map().r_max || r == 0) continue;
    const Triple model = field.at(at);
    strength += std::pow(std::hypot(given[0], given[1], given[2]), 2);
    mismatch += std::pow(std::hypot(given[0] - model[0], given[1] - model[1], given[2] - model[2]), 2);
  }
  if (mismatch > kTolerance * kTolerance * strength)
    throw EventError("the field is not the same at every azimuth, as a collider detector's must be");
}

}  // namespace

Field read_field_map(const std::filesystem::path& path) {
  std::string prefix;
  try {
    const auto nodes = read_nodes(TableReader(path, {{"r", "z", "br", "bz"}, {"x", "y", "z", "bx", "by", "bz"}}));
    prefix = path.string() + ": ";
    const BoxMap grid = arrange(nodes);
    if (grid.nodes[1] > 1 && grid.main_axis() != 2) return Field(thinned(grid));
    Field field(half_plane(grid));
    check_symmetry(nodes, field);
    return field;
  } catch (const std::runtime_error& error) {
    throw SettingsError(prefix + error.what());
  }
}

}  // namespace sagitta
