// Vertices are found on the host, from an event's few fitted tracks in the finder's frame.
#pragma once

#include <cmath>

#include "common/event/event.hpp"
#include "tracking/data/work_control.hpp"
#include "tracking/planning/plan.hpp"
#include "tracking/vertexing/config.hpp"

namespace sagitta::tracking {

/// The square of a track's distance from the beam, across it, over its variance.
inline float impact_chi2(const Track& track, const BeamSpot& beam) {
  float impact = track.parameters[kD0];
  if (beam.x != 0 || beam.y != 0)
    impact -= beam.y * std::cos(track.parameters[kPhi]) - beam.x * std::sin(track.parameters[kPhi]);
  return impact * impact / (track.covariance[packed(kD0, kD0)] + beam.sigma_xy * beam.sigma_xy);
}

/// The same in the finder's frame, where a target is a point that a track can miss in two directions.
inline float origin_chi2(const Track& track, const Plan& plan) {
  const BeamSpot& beam = plan.tables().beam;
  if (!plan.detector().has_target) return impact_chi2(track, beam);
  const float phi = track.parameters[kPhi];
  const float loc0 = track.parameters[kD0] - beam.y * std::cos(phi);
  const float loc1 = track.parameters[kZ0] - beam.z + std::sinh(track.parameters[kEta]) * beam.y * std::sin(phi);
  const float var_loc0 = track.covariance[packed(kD0, kD0)] + beam.sigma_xy * beam.sigma_xy;
  const float loc1_by_loc0 = track.covariance[packed(kD0, kZ0)] / var_loc0;
  const float var_loc1 =
      track.covariance[packed(kZ0, kZ0)] + beam.sigma_z * beam.sigma_z - loc1_by_loc0 * loc1_by_loc0 * var_loc0;
  const float chi2 = loc0 * loc0 / var_loc0 + (loc1 - loc1_by_loc0 * loc0) * (loc1 - loc1_by_loc0 * loc0) / var_loc1;
  return VertexingConfig::kTargetChi2Scale * chi2;
}

struct DisplacedVertices {
  std::vector<Vertex> vertices;      ///< those with most tracks first
  std::vector<int> vertex_of_track;  ///< counted from 1; 0 for none
  bool has_skipped_tracks = false;   ///< there were too many displaced ones
};

/// Decays away from the beam. They come first, since they may take tracks from the tails of primary vertices.
/// It can take seconds, and leaves the list unfinished if the control gives up.
DisplacedVertices find_displaced_vertices(const Plan& plan, HitColumns hits, const Reconstruction& found,
                                          const WorkControl& control);

/// Adds the collisions along the beam, the hardest first, or the one in a target, and sets their tracks' `vertex`.
/// It leaves out the tracks that have a displaced vertex.
void add_primary_vertices(const Plan& plan, std::span<const int> displaced_vertex_of_track, Reconstruction& found);

}  // namespace sagitta::tracking
