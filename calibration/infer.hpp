#pragma once

#include <span>

#include "calibration/refine.hpp"

namespace sagitta::calibration {

/// Describes the collider detector that made the hits, in a field along z that has `tesla` at its centre.
/// Throws SettingsError if they show no such detector.
MeasuredDetector infer_detector(std::span<const Hits> events, float tesla, const TrackFinder& find);

}  // namespace sagitta::calibration
