#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "io/acts/geometry.hpp"

namespace sagitta::acts {

/// Gives the modules the smearing, or the grids of channels, of ACTS's digitization JSON. ACTS has numbered the same
/// detector's volumes differently over the years. If the file has as many as the geometry, they are therefore matched
/// in their order, and `remark` is told of that. Throws SettingsError.
void apply_digitization(const std::filesystem::path& path, Geometry& geometry,
                        const std::function<void(const std::string&)>& remark);

}  // namespace sagitta::acts
