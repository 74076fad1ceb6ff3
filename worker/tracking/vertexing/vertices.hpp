// Vertices are found on the host, from an event's few fitted tracks. Each sets `Track::vertex` of its own.
#pragma once

#include <cmath>

#include "common/model/detector.hpp"
#include "common/model/event.hpp"

namespace sagitta::tracking {

/// The square of a track's distance from the beam, across it, over its variance.
inline float impact_chi2(const Track& track, const BeamSpot& beam) {
  float impact = track.parameters[kD0];
  if (beam.x != 0 || beam.y != 0)
    impact -= beam.y * std::cos(track.parameters[kPhi]) - beam.x * std::sin(track.parameters[kPhi]);
  return impact * impact / (track.covariance[packed(kD0, kD0)] + beam.sigma_xy * beam.sigma_xy);
}

/// Collisions along the beam, the hardest first.
void add_primary_vertices(const Detector& detector, Reconstruction& found);

/// Decays away from the beam, those with most tracks first. They may take tracks from the primary vertices' tails,
/// so they are found first and listed last; until then their tracks count them from -1 down.
std::vector<Vertex> find_displaced_vertices(const Detector& detector, HitColumns hits, Reconstruction& found);

}  // namespace sagitta::tracking
