#pragma once

#include <filesystem>

#include "common/model/field.hpp"

namespace sagitta {

/// Reads a map on a regular grid, with the columns r,z,br,bz or x,y,z,bx,by,bz. The second kind must be the same at
/// every azimuth, as a solenoid's is. A map of z >= 0 alone is mirrored. Throws SettingsError.
FieldMap read_field_map(const std::filesystem::path& path);

}  // namespace sagitta
