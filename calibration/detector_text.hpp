#pragma once

#include <string>

#include "calibration/coil_fit.hpp"
#include "common/detector/detector.hpp"

namespace sagitta::calibration {

/// A commented detector file, whose field is uniform, the coil's or that of the map with this path. Behind a target its
/// layers must be modules.
std::string detector_text(const Detector& detector, const std::optional<Coil>& coil, std::string_view field_map = {});

}  // namespace sagitta::calibration
