#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "calibration/coil_fit.hpp"
#include "common/detector/detector.hpp"
#include "common/event/event.hpp"
#include "validation/checks/contradiction.hpp"

namespace sagitta::calibration {

struct FoundTracks {
  std::vector<Reconstruction> events;
  float softest;  ///< GeV; the momentum down to which they were looked for
};

/// Reconstructs the events from which the detector is inferred.
using TrackFinder = std::function<FoundTracks(const std::string& detector_text, float min_pt)>;

struct Inference {
  Detector detector;
  std::optional<Coil> coil;  ///< that gives its field; none for a uniform one
  std::size_t tracks = 0;    ///< that measured its resolutions and material; with 0 those are guesses
  std::optional<checks::Contradiction> contradiction;  ///< what the events still say against it
};

/// Describes the collider detector that made the hits, in a field along z that has `tesla` at its centre.
/// Throws SettingsError if they show no such detector.
Inference infer_detector(std::span<const Hits> events, float tesla, const TrackFinder& find);

}  // namespace sagitta::calibration
