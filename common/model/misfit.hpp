#pragma once

#include <string>

#include "common/model/detector.hpp"
#include "common/model/event.hpp"

namespace sagitta {

/// For an event with many hits on no layer: the likely cause, and what to do about it. The hits must be finite.
std::string explain_misfit(const Detector& detector, HitColumns hits);

}  // namespace sagitta
