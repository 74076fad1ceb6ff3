// The votes of the doublets of a middle hit, for the Hough transform and the automaton.
//
// The beam line and the middle hit leave a track two unknowns: its curvature and its slope dz/ds. Each hit in the
// middle hit's window therefore votes for one point of that plane. Without the beam line a vote is the direction and
// slope of the chord to the hit.
#pragma once

#include "tracking/config.hpp"
#include "tracking/seeding/config.hpp"
#include "tracking/seeding/middle_hits.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

struct HitPositions {
  Real x, y, z, radius;

  SAGITTA_INLINE static HitPositions from(const Workspace& work, int hit) {
    return {load(work.x + hit), load(work.y + hit), load(work.z + hit), load(work.radius + hit)};
  }
};

/// From the middle hit to a vector of hits.
struct Chords {
  Real length;  ///< in the transverse plane
  Real cross;   ///< with the middle hit's radius vector
  Real rise;
  Real radius;  ///< of the hits

  SAGITTA_INLINE static Chords to(const MiddleHit& middle, const HitPositions& hits) {
    const Real dx = hits.x - middle.at_x;
    const Real dy = hits.y - middle.at_y;
    return {sqrt(dx * dx + dy * dy), dy * middle.x - dx * middle.y, hits.z - middle.z, hits.radius};
  }
};

/// Points of the accumulator, with their variances.
struct Votes {
  Real transverse, var_transverse;  ///< the curvature, or without the beam line the chord's angle to the radius
  Real slope, var_slope;
};

/// `side` is -1 for a layer inside the middle hit's and +1 outside.
SAGITTA_INLINE Votes cast_votes(const MiddleHit& middle, const LayerPairWindow& window, float side,
                                const Chords& chords) {
  const Real per_area = 1.0F / (chords.length * chords.radius);
  const Real per_chord = per_area * chords.radius;

  Votes votes;
  votes.transverse = chords.cross * Real(per_area * (2 * side * middle.per_radius * window.curvature_scale));
  const Real curvature2 = square(votes.transverse);
  const Real per_arc = per_chord - Real(curvature2 * (1.0F / 24)) * chords.length;
  votes.slope = chords.rise * Real(per_arc * side);

  const Real slope2 = square(votes.slope);
  const Real per_chord2 = square(per_chord);
  const Real var_kink =
      min(curvature2 * middle.slice->softness_per_curvature + middle.slice->least_softness, 1.0F) * window.scattering;
  votes.var_transverse = Real(square(per_area)) * (4 * window.var_across) +
                         var_kink * (4 * middle.per_radius * middle.per_radius) +
                         (curvature2 * (per_chord2 * window.var_radial + window.var_field) + window.var_curvature);
  votes.var_slope = per_chord2 * (slope2 * window.var_radial + window.var_z) +
                    (var_kink * (slope2 * SeedingConfig::kSlopeKinkShare + SeedingConfig::kSlopeKinkShare) +
                     curvature2 * window.var_tilt);

  return votes;
}

/// Whether the votes are within the range of momentum and z0 that is looked for. DoubletCuts is a little looser.
SAGITTA_INLINE Mask are_in_range(const Job& job, const MiddleHit& middle, const LayerPairWindow& window,
                                 const Votes& votes) {
  constexpr float kSigmas2 = TrackingConfig::kWindowSigmas * TrackingConfig::kWindowSigmas;
  const Real path = arc_ratio(min(Real(square(votes.transverse)) * (middle.radius * middle.radius / 4),
                                  SeedingConfig::kMaxArcSine2)) *
                    middle.radius;
  const Real past_curvature = max(abs(votes.transverse) - window.max_curvature, 0.0F);
  const Real past_beam = max(abs(votes.slope * path - (middle.z - job.tables.beam.z)) - job.tables.z0_reach, 0.0F);
  return (square(past_curvature) < votes.var_transverse * kSigmas2) &
         (square(past_beam) < votes.var_slope * (kSigmas2 * middle.radius * middle.radius));
}

/// Votes without the beam line.
SAGITTA_INLINE Votes cast_displaced_votes(const MiddleHit& middle, const LayerPairWindow& window, float side,
                                          const Chords& chords) {
  const Real per_chord = side / chords.length;
  const Real sine = chords.cross * Real(per_chord * middle.per_radius);
  const Real per_chord2 = square(per_chord);
  Votes votes;
  votes.transverse = sine * arc_ratio(min(square(sine), SeedingConfig::kMaxArcSine2));

  votes.var_transverse =
      Real(square(chords.length)) * (window.max_curvature * window.max_curvature *
                                     SeedingConfig::kDisplacedTurnVariance / SeedingConfig::kPeakChi2) +
      (per_chord2 * window.var_across + window.scattering);
  votes.slope = chords.rise * per_chord;
  const Real slope2 = square(votes.slope);
  votes.var_slope = per_chord2 * (slope2 * window.var_radial + window.var_z) +
                    ((slope2 * SeedingConfig::kDisplacedSlopeKinkShare + SeedingConfig::kDisplacedSlopeKinkShare) *
                         window.scattering +
                     window.var_tilt * window.max_curvature * window.max_curvature);
  return votes;
}

}  // namespace sagitta::tracking::SAGITTA_LANES
