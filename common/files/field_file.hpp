#pragma once

#include <filesystem>

#include "common/model/field.hpp"

namespace sagitta {

/// Reads a map on a regular grid, with the columns r,z,br,bz or x,y,z,bx,by,bz. A field along z must be the same at
/// every azimuth, as a solenoid's is, and is mirrored if its map starts at z = 0. Throws SettingsError.
Field read_field_map(const std::filesystem::path& path);

}  // namespace sagitta
