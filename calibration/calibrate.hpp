#pragma once

#include <span>

#include "common/detector/detector.hpp"
#include "common/event/event.hpp"

namespace sagitta::calibration {

/// Measures resolutions, material and the beam spot from tracks that were found with a rougher description, and
/// writes them into it. What the tracks say too little about stays. Returns the number of tracks used.
/// Without a field the tracks are taken to have `assumed_pt`.
std::size_t calibrate(Detector& detector, std::span<const Hits> events, std::span<const Reconstruction> found,
                      float assumed_pt);

/// The same for the beam spot alone.
std::size_t calibrate_beam(Detector& detector, std::span<const Hits> events, std::span<const Reconstruction> found);

}  // namespace sagitta::calibration
