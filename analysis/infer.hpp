#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "common/model/detector.hpp"
#include "common/model/event.hpp"

namespace sagitta::analysis {

struct FoundTracks {
  std::vector<Reconstruction> events;
  float softest;  ///< GeV; the momentum down to which they were looked for
};

/// Reconstructs the events from which the detector is inferred.
using TrackFinder = std::function<FoundTracks(const Detector&, float min_pt)>;

struct Inference {
  Detector detector;
  std::size_t tracks;  ///< that measured its resolutions and material; with 0 those are guesses
};

/// Describes the collider detector that made the hits, in a uniform field along z.
/// Throws SettingsError if they show no such detector.
Inference infer_detector(std::span<const Hits> events, float tesla, const TrackFinder& find);

}  // namespace sagitta::analysis
