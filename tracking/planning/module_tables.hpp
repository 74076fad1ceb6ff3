#pragma once

#include <span>

#include "tracking/data/module_tables.hpp"
#include "tracking/geometry/frame.hpp"
#include "tracking/planning/packer.hpp"

namespace sagitta::tracking {

/// Describes the modules of the frame's detector as the frame sees them. Throws SettingsError if too many overlap.
void add_modules(const Frame& frame, std::span<const int> partners, ModuleTables& tables, Packer& packer);

}  // namespace sagitta::tracking
