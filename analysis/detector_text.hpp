#pragma once

#include <string>

#include "analysis/coil_fit.hpp"
#include "common/model/detector.hpp"

namespace sagitta::analysis {

/// A commented detector file for a collider, whose field is uniform or that of the coil.
std::string detector_text(const Detector& detector, const std::optional<Coil>& coil);

}  // namespace sagitta::analysis
