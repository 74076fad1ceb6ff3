#include "io/csv/field_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <ranges>

#include "common/event/errors.hpp"
#include "common/event/limits.hpp"
#include "io/csv/table_reader.hpp"

namespace sagitta {
namespace {

struct Node {
  Triple at, field;
  std::uint32_t line;
};

struct Rows {
  std::vector<Node> nodes;
  bool is_cartesian;

  [[nodiscard]] char axis_name(int dimension) const { return (is_cartesian ? "xyz" : "r z")[dimension]; }
  [[nodiscard]] std::string name_of(const Triple& at) const {
    return is_cartesian ? fmt::format("x = {:g}, y = {:g}, z = {:g}", at[0], at[1], at[2])
                        : fmt::format("r = {:g}, z = {:g}", at[0], at[2]);
  }
};

struct Axis {
  float low = 0, high = 0;
  int nodes = 1;

  [[nodiscard]] float step() const { return nodes > 1 ? (high - low) / static_cast<float>(nodes - 1) : 1; }
  [[nodiscard]] float place(float value) const { return (value - low) / step(); }
  [[nodiscard]] float at(int place) const { return low + static_cast<float>(place) * step(); }
};

/// Names the two neighbours whose distance is least like the others'. The one with fewer rows is the likelier slip.
[[noreturn]] void refuse_uneven(const Rows& rows, int dimension, const std::vector<float>& values) {
  std::vector<float> gaps;
  std::ranges::transform(values | std::views::drop(1), values, std::back_inserter(gaps), std::minus{});
  std::vector<float> sorted = gaps;
  std::ranges::sort(sorted);
  const float usual = sorted[sorted.size() / 2];
  const auto odd = std::ranges::max_element(gaps, {}, [&](float gap) { return std::abs(gap - usual); }) - gaps.begin();
  const auto coordinate = [&](const Node& node) { return node.at[dimension]; };
  const auto rows_at = [&](float value) { return std::ranges::count(rows.nodes, value, coordinate); };
  const bool is_first = rows_at(values[odd]) < rows_at(values[odd + 1]);
  const Node& node = *std::ranges::find(rows.nodes, values[is_first ? odd : odd + 1], coordinate);
  throw EventError(
      fmt::format("its nodes are not evenly spaced: {0} = {1} on line {2} is next to {0} = {3}, and the "
                  "usual step is {4:g}",
                  rows.axis_name(dimension), coordinate(node), node.line, values[is_first ? odd + 1 : odd], usual));
}

Axis axis_of(const Rows& rows, int dimension) {
  constexpr float kTolerance = 0.02F;  // of a step
  std::vector<float> values(rows.nodes.size());
  std::ranges::transform(rows.nodes, values.begin(), [&](const Node& node) { return node.at[dimension]; });
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  const Axis axis{values.front(), values.back(), static_cast<int>(values.size())};
  if (!std::isfinite(axis.step())) throw EventError("its coordinates are too large; give them in mm");
  for (int node = 1; node + 1 < axis.nodes; ++node) {
    if (!(std::abs(axis.place(values[node]) - static_cast<float>(node)) < kTolerance))
      refuse_uneven(rows, dimension, values);
  }
  return axis;
}

/// Sorts the nodes into their places. A map in r and z is the half-plane y = 0.
BoxMap arrange(Rows& rows) {
  const std::array axes{axis_of(rows, 0), axis_of(rows, 1), axis_of(rows, 2)};
  std::ranges::stable_sort(rows.nodes, {}, &Node::at);
  if (const auto twice = std::ranges::adjacent_find(rows.nodes, {}, &Node::at); twice != rows.nodes.end())
    throw EventError(
        fmt::format("lines {} and {} are both for {}", twice[0].line, twice[1].line, rows.name_of(twice->at)));
  BoxMap grid{{axes[0].nodes, axes[1].nodes, axes[2].nodes},
              {axes[0].low, axes[1].low, axes[2].low},
              {axes[0].high, axes[1].high, axes[2].high},
              {}};
  auto node = rows.nodes.begin();
  for (int x = 0; x < grid.nodes[0]; ++x) {
    for (int y = 0; y < grid.nodes[1]; ++y) {
      for (int z = 0; z < grid.nodes[2]; ++z, ++node) {
        const auto has = [&](int axis, int place) { return std::lround(axes[axis].place(node->at[axis])) == place; };
        if (node == rows.nodes.end() || !has(0, x) || !has(1, y) || !has(2, z)) {
          throw EventError("its rows do not fill a grid: there is none for " +
                           rows.name_of({axes[0].at(x), axes[1].at(y), axes[2].at(z)}));
        }
        grid.values.append_range(node->field);
      }
    }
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

Rows read_rows(TableReader table) {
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
    node.line = static_cast<std::uint32_t>(table.line_number());
    for (const float part : node.field) {
      if (std::abs(part) > limits::kTesla)
        table.fail(fmt::format("a field of {} is outside +-{}; give it in tesla, not in gauss or kilogauss", part,
                               limits::kTesla));
    }
  }
  if (nodes.empty()) table.fail("the map has no rows");
  return {std::move(nodes), is_cartesian};
}

/// The field in the half-plane, through the x or the y axis, in which the grid reaches furthest.
FieldMap half_plane(const BoxMap& grid) {
  const auto axis_along = [&](int axis) { return Axis{grid.low[axis], grid.high[axis], grid.nodes[axis]}; };
  const auto gap_to = [](const Axis& axis) { return std::max({axis.low, -axis.high, 0.0F}); };
  const auto reach_of = [](const Axis& axis) { return std::max(axis.high, -axis.low); };
  const int outwards = reach_of(axis_along(1)) > reach_of(axis_along(0)) ? 1 : 0;
  const Axis r = axis_along(outwards);
  const Axis across = axis_along(1 - outwards);
  const Axis z = axis_along(2);
  if (r.nodes < 2 || z.nodes < 2 || gap_to(r) > r.step() || gap_to(across) > across.step())
    throw EventError("its grid must have several nodes along r and z and reach the axis");
  const float side = r.high < -r.low ? -1 : 1;
  const float r_max = reach_of(r);
  FieldMap map{std::clamp(static_cast<int>(std::lround(r_max / r.step())), 1, r.nodes) + 1,
               z.nodes,
               r_max,
               z.low,
               z.high,
               {},
               {}};
  for (int row = 0; row < map.z_nodes; ++row) {
    for (int column = 0; column < map.r_nodes; ++column) {
      const float radius = r_max * static_cast<float>(column) / static_cast<float>(map.r_nodes - 1);
      Triple point{0, 0, z.at(row)};
      point[outwards] = side * radius;
      const Triple field = grid.at(point);
      // Br falls to 0 on the axis.
      map.br.push_back(side * field[outwards] * (radius < gap_to(r) ? radius / gap_to(r) : 1));
      map.bz.push_back(field[2]);
    }
  }
  return map;
}

void check_symmetry(const Rows& rows, const Field& field) {
  constexpr double kTolerance = 0.05;  // of the root mean square; a coil's edges interpolate roughly

  double strength = 0;
  double mismatch = 0;
  float worst = 0;
  const Node* worst_node = rows.nodes.data();
  for (const Node& node : rows.nodes) {
    const auto& [at, given, line] = node;
    const float r = std::hypot(at[0], at[1]);
    if (r > field.map().r_max || r == 0) continue;
    const Triple model = field.at(at);
    const float difference = std::hypot(given[0] - model[0], given[1] - model[1], given[2] - model[2]);
    strength += std::pow(std::hypot(given[0], given[1], given[2]), 2);
    mismatch += std::pow(difference, 2);
    if (difference > worst) worst = difference, worst_node = &node;
  }
  if (mismatch > kTolerance * kTolerance * strength) {
    throw EventError(
        fmt::format("the field is not the same at every azimuth, as a collider detector's must be: at {} on line {} it "
                    "is {:.2g} T from that at another",
                    rows.name_of(worst_node->at), worst_node->line, worst));
  }
}

}  // namespace

Field read_field_map(const std::filesystem::path& path) {
  std::string prefix;
  try {
    Rows rows = read_rows(
        TableReader(path, {{"r", "z", "br", "bz"}, {"x", "y", "z", "bx", "by", "bz"}}, TableReader::Kind::kGrid));
    prefix = path.string() + ": ";
    const BoxMap grid = arrange(rows);
    if (grid.nodes[1] > 1 && grid.main_axis() != 2) return Field(thinned(grid));
    Field field(half_plane(grid));
    check_symmetry(rows, field);
    return field;
  } catch (const std::runtime_error& error) {
    throw SettingsError(prefix + error.what());
  }
}

}  // namespace sagitta
