// Finds tracks with a rough description and measures a better one from them, a few times over.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "calibration/coil_fit.hpp"
#include "common/detector/detector.hpp"
#include "common/event/event.hpp"
#include "validation/checks/contradiction.hpp"

namespace sagitta::calibration {

struct FoundTracks {
  std::vector<Reconstruction> events;  ///< one that fails has no tracks
  float softest;                       ///< GeV; the momentum down to which they were looked for
};

/// Reconstructs the events. Throws SettingsError if the detector is of no use.
using TrackFinder = std::function<FoundTracks(const Detector& detector, std::span<const Hits> events, float min_pt)>;

struct MeasuredDetector {
  Detector detector;
  std::optional<Coil> coil;                            ///< that gives its field; none for a uniform one or a map
  std::size_t tracks = 0;                              ///< that measured it; with 0 its material is a guess
  std::optional<checks::Contradiction> contradiction;  ///< what the events still say against it
};

/// GeV; most of a collision's tracks are above it.
inline constexpr float kSoftestCalibrationPt = 0.15F;

/// Improves the detector from tracks that were found with it, and returns how many it has used.
using Calibration = std::function<std::size_t(Detector& detector, const FoundTracks& found)>;

/// For a collider. It also measures the fall-off of a field that is given as uniform. Returns the last tracks.
FoundTracks refine(MeasuredDetector& measured, std::span<const Hits> events, const TrackFinder& find,
                   const Calibration& calibrate);

}  // namespace sagitta::calibration
