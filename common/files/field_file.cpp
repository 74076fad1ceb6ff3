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

using Triple = std::array<float, 3>;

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
class Grid {
 public:
  explicit Grid(const std::vector<Node>& nodes) : axes{axis_of(nodes, 0), axis_of(nodes, 1), axis_of(nodes, 2)} {
    if (1.0 * axes[0].nodes * axes[1].nodes * axes[2].nodes != static_cast<double>(nodes.size()))
      throw EventError("its rows do not fill a grid once");
    fields_.resize(nodes.size(), {NAN, NAN, NAN});
    for (const Node& node : nodes) {
      std::size_t index = 0;
      for (int dimension = 0; dimension < 3; ++dimension) {
        const float place = axes[dimension].place(node.at[dimension]);
        if (!(std::abs(place - std::round(place)) < 0.02F)) throw EventError("its nodes are not evenly spaced");
        index = index * axes[dimension].nodes + std::lround(place);
      }
      if (!std::isnan(fields_[index][0])) throw EventError("two of its rows are for the same point");
      fields_[index] = node.field;
    }
  }

  /// On the line y = 0.
  [[nodiscard]] Triple at(float x, int z_node) const {
    Triple sum{};
    for (int corner = 0; corner < 4; ++corner) {
      std::size_t index = 0;
      float weight = 1;
      for (int dimension = 0; dimension < 2; ++dimension) {
        const Axis& axis = axes[dimension];
        const float place = std::clamp(axis.place(dimension == 0 ? x : 0), 0.0F, static_cast<float>(axis.nodes - 1));
        const int upper = corner >> dimension & 1;
        weight *= upper != 0 ? place - std::floor(place) : 1 - (place - std::floor(place));
        index = index * axis.nodes + std::min(static_cast<int>(place) + upper, axis.nodes - 1);
      }
      for (int part = 0; part < 3; ++part) sum[part] += weight * fields_[index * axes[2].nodes + z_node][part];
    }
    return sum;
  }

  std::array<Axis, 3> axes;

 private:
  std::vector<Triple> fields_;
};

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

FieldMap half_plane(const Grid& grid) {
  const Axis& x = grid.axes[0];
  const Axis& z = grid.axes[2];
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
    const int z_node = is_mirrored ? row - (z.nodes - 1) : row;
    for (int column = 0; column < map.r_nodes; ++column) {
      const Triple field =
          grid.at(map.r_max * static_cast<float>(column) / static_cast<float>(map.r_nodes - 1), std::abs(z_node));
      map.br.push_back(z_node < 0 ? -field[0] : field[0]);
      map.bz.push_back(field[2]);
    }
  }
  return map;
}

void check_symmetry(const std::vector<Node>& nodes, const FieldMap& map) {
  constexpr double kTolerance = 0.05;  // of the root mean square; a coil's edges interpolate roughly
  const Field field(map);
  double strength = 0;
  double mismatch = 0;
  for (const auto& [at, given] : nodes) {
    const float r = std::hypot(at[0], at[1]);
    if (r > map.r_max || r == 0) continue;
    const FieldValue model = field.at(r, at[2]);
    strength += std::pow(std::hypot(given[0], given[1], given[2]), 2);
    mismatch +=
        std::pow(std::hypot(given[0] - model.br * at[0] / r, given[1] - model.br * at[1] / r, given[2] - model.bz), 2);
  }
  if (mismatch > kTolerance * kTolerance * strength)
    throw EventError("the field is not the same at every azimuth, as a collider detector's must be");
}

}  // namespace

FieldMap read_field_map(const std::filesystem::path& path) {
  std::string prefix;
  try {
    const auto nodes = read_nodes(TableReader(path, {{"r", "z", "br", "bz"}, {"x", "y", "z", "bx", "by", "bz"}}));
    prefix = path.string() + ": ";
    FieldMap map = half_plane(Grid(nodes));
    check_symmetry(nodes, map);
    return map;
  } catch (const std::runtime_error& error) {
    throw SettingsError(prefix + error.what());
  }
}

}  // namespace sagitta
