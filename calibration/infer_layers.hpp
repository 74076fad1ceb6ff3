#pragma once

#include <span>
#include <vector>

#include "common/detector/detector.hpp"
#include "common/event/event.hpp"

namespace sagitta::calibration {

/// Finds the barrels and discs that the hits lie on, from their positions alone. Resolutions are loose first guesses,
/// and discs with the same extent are one kind of sensor.
Detector infer_layers(std::span<const Hits> events);

}  // namespace sagitta::calibration
