#pragma once

#include <string>

#include "common/model/detector.hpp"

namespace sagitta::analysis {

/// A commented detector file for a detector with a uniform field.
std::string detector_text(const Detector& detector);

}  // namespace sagitta::analysis
