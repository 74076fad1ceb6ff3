// Segments from one hit, the middle hit, to the hits of its neighbouring layers. The Hough transform counts them as
// votes, and the automaton windows them.
//
// The beam line and the middle hit leave a track two unknowns: its curvature and its slope dz/ds. Each hit in the
// middle hit's window therefore votes for one point of that plane. Without the beam line a vote is the direction and
// slope of the chord to the hit.
#pragma once

#include "tracking/binning/bin_runs.hpp"
#include "tracking/config.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

struct MiddleHit {
  int hit;
  unsigned phi_fixed;
  float x, y, z, radius, per_radius;  // x and y from the beam
  float at_x, at_y;                   ///< from the axis
  const Slice* slice;
  const LayerPairWindow* windows;

  SAGITTA_INLINE MiddleHit(const Job& job, const Pass& pass, int index)
      : hit(index),
        phi_fixed(static_cast<unsigned>(job.work.phi_fixed[hit])),
        x(job.work.x[hit] - job.tables.beam.x),
        y(job.work.y[hit] - job.tables.beam.y),
        z(job.work.z[hit]),
        radius(job.work.radius[hit]),
        per_radius(1 / radius),
        at_x(job.work.x[hit]),
        at_y(job.work.y[hit]),
        slice(job.tables.slices + pass.first_slice + job.work.slice[hit]),
        windows(job.tables.windows + slice->first_window) {}

  [[nodiscard]] SAGITTA_INLINE BinRuns bin_runs(const Job& job, const LayerPairWindow& window) const {
    return {job, window, phi_fixed, at_y, z};
  }
};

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

struct Votes {
  Real curvature, var_curvature, slope, var_slope;
};

/// `side` is -1 for a layer inside the middle hit's and +1 outside.
SAGITTA_INLINE Votes cast_votes(const MiddleHit& middle, const LayerPairWindow& window, float side,
                                const Chords& chords) {
  const Real per_area = 1.0F / (chords.length * chords.radius);
  const Real per_chord = per_area * chords.radius;

  Votes votes;
  votes.curvature = chords.cross * Real(per_area * (2 * side * middle.per_radius * window.curvature_scale));
  const Real curvature2 = square(votes.curvature);
  const Real per_arc = per_chord - Real(curvature2 * (1.0F / 24)) * chords.length;
  votes.slope = chords.rise * Real(per_arc * side);

  const Real slope2 = square(votes.slope);
  const Real per_chord2 = square(per_chord);
  const Real var_kink =
      min(curvature2 * middle.slice->softness_per_curvature + middle.slice->least_softness, 1.0F) * window.scattering;
  votes.var_curvature = Real(square(per_area)) * (4 * window.var_across) +
                        var_kink * (4 * middle.per_radius * middle.per_radius) +
                        (curvature2 * (per_chord2 * window.var_radial + window.var_field) + window.var_curvature);
  votes.var_slope = per_chord2 * (slope2 * window.var_radial + window.var_z) +
                    (var_kink * (slope2 * 0.7F + 0.7F) + curvature2 * window.var_tilt);

  return votes;
}

/// Whether a track that is looked for can have cast these votes. The doublet cut lets a few more through.
SAGITTA_INLINE Mask are_sought(const Job& job, const MiddleHit& middle, const LayerPairWindow& window,
                               const Votes& votes) {
  constexpr float kSigmas2 = tuning::kWindowSigmas * tuning::kWindowSigmas;
  const Real path =
      arc_ratio(min(Real(square(votes.curvature)) * (middle.radius * middle.radius / 4), 0.85F)) * middle.radius;
  const Real past_curvature = max(abs(votes.curvature) - window.max_curvature, 0.0F);
  const Real past_beam = max(abs(votes.slope * path - (middle.z - job.tables.beam.z)) - job.tables.z0_reach, 0.0F);
  return (square(past_curvature) < votes.var_curvature * kSigmas2) &
         (square(past_beam) < votes.var_slope * (kSigmas2 * middle.radius * middle.radius));
}

/// Votes without the beam line. The chord's angle to the middle hit's radius stands in place of the curvature.
SAGITTA_INLINE Votes cast_free_votes(const MiddleHit& middle, const LayerPairWindow& window, float side,
                                     const Chords& chords) {
  const Real per_chord = side / chords.length;
  const Real sine = chords.cross * Real(per_chord * middle.per_radius);
  const Real per_chord2 = square(per_chord);
  Votes votes;
  votes.curvature = sine * arc_ratio(min(square(sine), 0.85F));
  // The softest track takes up a third of a peak's chi2.
  votes.var_curvature =
      Real(square(chords.length)) * (window.max_curvature * window.max_curvature * 1.5F / tuning::kPeakChi2) +
      (per_chord2 * window.var_across + window.scattering);
  votes.slope = chords.rise * per_chord;
  const Real slope2 = square(votes.slope);
  votes.var_slope =
      per_chord2 * (slope2 * window.var_radial + window.var_z) +
      ((slope2 * 0.6F + 0.6F) * window.scattering + window.var_tilt * window.max_curvature * window.max_curvature);
  return votes;
}

}  // namespace sagitta::tracking::SAGITTA_LANES
