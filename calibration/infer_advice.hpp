#pragma once

#include <span>
#include <string>

#include "common/detector/detector.hpp"
#include "common/event/event.hpp"

namespace sagitta::calibration {

/// Whether the layers that were inferred from the hits are enough for tracks, and hold nearly all of those hits.
bool explains_hits(const Detector& inferred, std::span<const Hits> events);

/// If not: what is wrong, and what to do about it. A change of unit or axes is named only if a trial shows it to work.
std::string why_no_detector(const Detector& inferred, std::span<const Hits> events);

}  // namespace sagitta::calibration
