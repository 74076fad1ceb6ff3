#pragma once

#include <string>

#include "common/detector/detector.hpp"

namespace sagitta::calibration {

/// The keys of a [[sensor]], but for its name.
std::string sensor_text(const Sensor& sensor);

/// The end of a detector file: its [[layer]]s, [[sensor]]s and [modules].
std::string modules_text(const Detector& detector);

}  // namespace sagitta::calibration
