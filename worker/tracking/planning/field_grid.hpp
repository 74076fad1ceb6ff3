#pragma once

#include "worker/tracking/frame.hpp"
#include "worker/tracking/planning/packer.hpp"
#include "worker/tracking/tables.hpp"

namespace sagitta::tracking {

/// Describes the detector's field as the frame sees it. Until the packer has finished, a grid in x, y and z points
/// into the map that is returned.
BoxMap add_field(const Frame& frame, FieldGrid& grid, Packer& packer);

}  // namespace sagitta::tracking
