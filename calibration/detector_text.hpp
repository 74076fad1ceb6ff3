#pragma once

#include <string>

#include "calibration/coil_fit.hpp"
#include "common/detector/detector.hpp"

namespace sagitta::calibration {

/// A commented detector file for a collider, whose field is uniform or that of the coil.
std::string detector_text(const Detector& detector, const std::optional<Coil>& coil);

}  // namespace sagitta::calibration
