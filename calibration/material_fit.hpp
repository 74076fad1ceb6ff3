#pragma once

#include <memory>
#include <span>

#include "common/detector/detector.hpp"
#include "common/event/event.hpp"

namespace sagitta::calibration {

/// Moves a detector with modules towards the material, the depths of its supports and, on request, the resolutions with
/// which the fits of the events' tracks are likeliest. Layers with the same sensors share theirs. What the tracks say
/// little about stays near its value in `guess`, which has the same layers and sensors.
void fit_material(Detector& detector, const Detector& guess, std::span<const std::shared_ptr<const Hits>> events,
                  float min_pt, bool fits_resolutions);

}  // namespace sagitta::calibration
