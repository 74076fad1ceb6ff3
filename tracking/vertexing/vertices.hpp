// Vertices are found on the host, from an event's few fitted tracks in the finder's frame.
// Each sets `Track::vertex` of its own.
#pragma once

#include <cmath>

#include "common/event/event.hpp"
#include "tracking/data/run_control.hpp"
#include "tracking/planning/plan.hpp"

namespace sagitta::tracking {

/// The square of a track's distance from the beam, across it, over its variance.
inline float impact_chi2(const Track& track, const BeamSpot& beam) {
  float impact = track.parameters[kD0];
  if (beam.x != 0 || beam.y != 0)
    impact -= beam.y * std::cos(track.parameters[kPhi]) - beam.x * std::sin(track.parameters[kPhi]);
  return impact * impact / (track.covariance[packed(kD0, kD0)] + beam.sigma_xy * beam.sigma_xy);
}

/// The same in the finder's frame, where a target is a point that a track can miss in two directions.
inline float origin_chi2(const Track& track, const Tables& tables) {
  const BeamSpot& beam = tables.beam;
  if (!tables.has_walls) return impact_chi2(track, beam);
  const float phi = track.parameters[kPhi];
  const float side = track.parameters[kD0] - beam.y * std::cos(phi);
  const float height = track.parameters[kZ0] - beam.z + std::sinh(track.parameters[kEta]) * beam.y * std::sin(phi);
  const float var_side = track.covariance[packed(kD0, kD0)] + beam.sigma_xy * beam.sigma_xy;
  const float tied = track.covariance[packed(kD0, kZ0)] / var_side;
  const float var_height = track.covariance[packed(kZ0, kZ0)] + beam.sigma_z * beam.sigma_z - tied * tied * var_side;
  const float chi2 = side * side / var_side + (height - tied * side) * (height - tied * side) / var_height;
  // Scaled so that a cut keeps about the same share of tracks as with one degree of freedom.
  return 0.75F * chi2;
}

/// Collisions along the beam, the hardest first, or the one in a target.
void add_primary_vertices(const Plan& plan, Reconstruction& found);

/// Decays away from the beam, those with most tracks first. They may take tracks from the primary vertices' tails,
/// so they are found first and listed last; until then their tracks count them from -1 down.
/// It can take seconds, and leaves the list unfinished if the control gives up.
std::vector<Vertex> find_displaced_vertices(const Plan& plan, HitColumns hits, Reconstruction& found,
                                            const RunControl& control);

}  // namespace sagitta::tracking
