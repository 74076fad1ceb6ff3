#pragma once

#include <span>

#include "common/detector/detector.hpp"
#include "common/event/event.hpp"

namespace sagitta::calibration {

/// Measures material, the beam spot and, on request, resolutions from tracks that were found with a rougher
/// description, and writes them into it. What the tracks say too little about stays. Returns the number of tracks used.
/// Without a field the tracks are taken to have `assumed_pt`.
std::size_t calibrate(Detector& detector, std::span<const Hits> events, std::span<const Reconstruction> found,
                      float assumed_pt, bool measures_resolutions);

}  // namespace sagitta::calibration
