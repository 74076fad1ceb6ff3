#pragma once

#include "tracking/data/tables.hpp"
#include "tracking/geometry/frame.hpp"
#include "tracking/planning/packer.hpp"

namespace sagitta::tracking {

/// Describes the detector's field as the frame sees it. Until the packer has finished, a grid in x, y and z points
/// into the map that is returned.
BoxMap add_field(const Frame& frame, FieldGrid& grid, Packer& packer);

}  // namespace sagitta::tracking
