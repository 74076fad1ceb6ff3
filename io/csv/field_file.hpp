#pragma once

#include <filesystem>

#include "common/detector/field.hpp"

namespace sagitta {

/// Reads a map on a regular grid, with the columns r,z,br,bz or x,y,z,bx,by,bz; ACTS's text maps have them without a
/// header. A field along z must be the same at every azimuth, as a solenoid's is. Detector::set_field checks and
/// completes the map. Throws SettingsError.
Field read_field_map(const std::filesystem::path& path);

}  // namespace sagitta
