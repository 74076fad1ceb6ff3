#pragma once

#include <span>
#include <vector>

#include "common/model/detector.hpp"
#include "common/model/event.hpp"

namespace sagitta::analysis {

/// Finds the barrels and discs that the hits lie on, from their positions alone. Resolutions are loose first guesses,
/// and discs with the same extent are one kind of sensor.
Detector infer_layers(std::span<const Hits> events);

}  // namespace sagitta::analysis
