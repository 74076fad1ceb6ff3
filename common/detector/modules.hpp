// A detector's sensors, one by one.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <algorithm>
#include "common/detector/field.hpp"

namespace sagitta {

/// A place along a module's axes u and v, in mm. They are ACTS's local0 and local1.
using LocalPoint = std::array<float, 2>;

constexpr float dot(const Triple& a, const Triple& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
constexpr Triple minus(const Triple& a, const Triple& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }
constexpr Triple cross(const Triple& a, const Triple& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// What modules of one kind have in common.
struct Sensor {
  std::string name;
  std::vector<LocalPoint> outline;  ///< the corners of a polygon, in turn
  float thickness = 0;
  LocalPoint pitch{};             ///< 0 if it is not known
  std::array<int, 2> channels{};  ///< 0 if it has no cells
  LocalPoint origin{};            ///< the corner at which channel 0 begins
  bool is_digital = false;        ///< all cells of a cluster weigh the same
  /// Along each axis, for clusters that are 1, 2, ... cells long there. The first also serves hits of unknown size, and
  /// the last any longer cluster. Strips have none along v.
  std::array<std::vector<float>, 2> resolution;

  [[nodiscard]] bool has_strips() const { return resolution[1].empty(); }
  /// The least and the greatest coordinate of the outline along an axis.
  [[nodiscard]] std::pair<float, float> extent(int axis) const;
  /// Of a hit, or along strips of their middle.
  [[nodiscard]] float sigma(int axis) const;

  bool operator==(const Sensor&) const = default;
};

std::vector<LocalPoint> trapezoid(float half_u_at_low_v, float half_u_at_high_v, float half_v);
/// The resolutions that follow from a pitch alone.
std::vector<float> resolution_of_pitch(float pitch);

/// A plane in space, with two axes in it.
struct Placement {
  Triple centre, u, v;

  [[nodiscard]] constexpr Triple at(LocalPoint local) const {
    return {centre[0] + local[0] * u[0] + local[1] * v[0], centre[1] + local[0] * u[1] + local[1] * v[1],
            centre[2] + local[0] * u[2] + local[1] * v[2]};
  }
};

struct Module : Placement {
  std::uint64_t id = 0;
  int sensor = 0;
  int layer = 0;  ///< its Layer::number
  bool is_live = true;

  [[nodiscard]] Triple normal() const { return cross(u, v); }
};

/// ACTS's id of a module, which is also how TrackML's three numbers are held.
constexpr std::uint64_t geometry_id_of(std::uint64_t volume, std::uint64_t layer, std::uint64_t module) {
  return volume << 56 | layer << 36 | module << 8;
}
constexpr int volume_of(std::uint64_t geometry_id) { return static_cast<int>(geometry_id >> 56); }
constexpr int layer_of(std::uint64_t geometry_id) { return static_cast<int>(geometry_id >> 36 & 0xFFF); }

/// Sensitive surfaces have a volume and no boundary, where detray's ids have the surface's type.
constexpr bool is_acts_id(std::uint64_t id) { return volume_of(id) > 0 && (id >> 48 & 0xFF) == 0; }

struct ModuleTable {
  std::vector<Sensor> sensors;
  std::vector<Module> modules;
  bool has_ids = true;  ///< else the ids are row numbers, and hits find their modules by position alone

  /// Puts the modules in the order of their ids. Throws SettingsError, which names the first that is not sound.
  void sort_and_check();

  [[nodiscard]] const Sensor& sensor_of(const Module& module) const { return sensors[module.sensor]; }
  [[nodiscard]] bool has_channels() const {
    return std::ranges::any_of(sensors, [](const Sensor& sensor) { return sensor.channels[0] > 0; });
  }
  [[nodiscard]] std::optional<int> row_of(std::uint64_t id) const;
  /// Calls `visit(point)` for each corner of the module.
  template <class Visit>
  void for_each_corner(const Module& module, Visit visit) const {
    for (const LocalPoint& corner : sensor_of(module).outline) visit(module.at(corner));
  }
};

/// Such as "module 576460889742377216 (volume 8, layer 2)".
std::string module_name(std::uint64_t id);

}  // namespace sagitta
