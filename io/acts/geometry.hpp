// The geometry files of ACTS, TrackML and detray.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "common/detector/detector.hpp"

namespace sagitta::acts {

/// A module with a sensor of its own, of which the file may tell no more than the outline.
struct ImportedModule {
  Module module;
  Sensor sensor;
  float material = 0;       ///< radiation lengths; 0 if it is not known
  float sigma_time = 0;     ///< ns
  bool has_errors = false;  ///< its resolution is given, and does not merely follow from its pitch
};

struct Geometry {
  std::vector<ImportedModule> modules;
  std::vector<Layer> tubes;  ///< passive cylinders, without their material
};

/// Reads ACTS's detectors.csv or surfaces JSON, TrackML's table of modules, or detray's geometry JSON with the
/// homogeneous material that lies beside it. Throws SettingsError or EventError.
Geometry read_geometry(const std::filesystem::path& path);

// For the readers of the formats. They throw SettingsError.

Geometry read_csv_geometry(const std::filesystem::path& path);

/// Adds a module, whose axes u, v and w must be a rotation.
ImportedModule& add_module(Geometry& geometry, std::uint64_t id, const Placement& placement, const Triple& w);

enum class Bounds : std::uint8_t { kRectangle, kTrapezoid, kDiamond, kPolygon, kOther };

/// From the values of ACTS's bounds. `written` is what the file calls them.
std::vector<LocalPoint> outline_of(std::uint64_t id, Bounds bounds, std::string_view written,
                                   std::span<const float> values);

}  // namespace sagitta::acts
