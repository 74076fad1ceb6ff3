// Segments from one hit, the pivot, to the hits of its neighbouring layers. The Hough transform counts them as votes,
// and the automaton links them.
//
// The beam line and the pivot leave a track two unknowns: its curvature and its slope dz/ds. Each hit in the pivot's
// window therefore votes for one point of that plane. Without the beam line a vote is the direction and slope of the
// chord to the hit.
#pragma once

#include "tracking/binning/bin_runs.hpp"
#include "tracking/config.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

struct Pivot {
  int hit;
  unsigned turn;
  float x, y, z, radius, per_radius;  // x and y from the beam
  float at_x, at_y;                   ///< from the axis
  const Slice* slice;
  const Link* links;

  SAGITTA_INLINE Pivot(const Job& job, const Pass& pass, int index)
      : hit(index),
        turn(static_cast<unsigned>(job.work.turn[hit])),
        x(job.work.x[hit] - job.tables.beam.x),
        y(job.work.y[hit] - job.tables.beam.y),
        z(job.work.z[hit]),
        radius(job.work.radius[hit]),
        per_radius(1 / radius),
        at_x(job.work.x[hit]),
        at_y(job.work.y[hit]),
        slice(job.tables.slices + pass.first_slice + job.work.slice[hit]),
        links(job.tables.links + slice->first_link) {}

  [[nodiscard]] SAGITTA_INLINE Window window(const Job& job, const Link& link) const {
    return {job, link, turn, at_y, z};
  }
};

struct Places {
  Real x, y, z, radius;

  SAGITTA_INLINE static Places from(const Workspace& work, int hit) {
    return {load(work.x + hit), load(work.y + hit), load(work.z + hit), load(work.radius + hit)};
  }
};

/// From the pivot to a vector of hits.
struct Chords {
  Real length;  ///< in the transverse plane
  Real cross;   ///< with the pivot's radius vector
  Real rise;
  Real radius;  ///< of the hits

  SAGITTA_INLINE static Chords to(const Pivot& pivot, const Places& hits) {
    const Real dx = hits.x - pivot.at_x;
    const Real dy = hits.y - pivot.at_y;
    return {sqrt(dx * dx + dy * dy), dy * pivot.x - dx * pivot.y, hits.z - pivot.z, hits.radius};
  }
};

struct Votes {
  Real curvature, var_curvature, slope, var_slope;
};

/// `side` is -1 for a layer inside the pivot's and +1 outside.
SAGITTA_INLINE Votes cast_votes(const Pivot& pivot, const Link& link, float side, const Chords& chords) {
  const Real per_area = 1.0F / (chords.length * chords.radius);
  const Real per_chord = per_area * chords.radius;

  Votes votes;
  votes.curvature = chords.cross * Real(per_area * (2 * side * pivot.per_radius * link.curvature_scale));
  const Real curvature2 = square(votes.curvature);
  const Real per_arc = per_chord - Real(curvature2 * (1.0F / 24)) * chords.length;
  votes.slope = chords.rise * Real(per_arc * side);

  const Real slope2 = square(votes.slope);
  const Real per_chord2 = square(per_chord);
  const Real var_kink =
      min(curvature2 * pivot.slice->softness_per_curvature + pivot.slice->least_softness, 1.0F) * link.scattering;
  votes.var_curvature = Real(square(per_area)) * (4 * link.var_across) +
                        var_kink * (4 * pivot.per_radius * pivot.per_radius) +
                        (curvature2 * (per_chord2 * link.var_radial + link.var_field) + link.var_curvature);
  votes.var_slope = per_chord2 * (slope2 * link.var_radial + link.var_z) +
                    (var_kink * (slope2 * 0.7F + 0.7F) + curvature2 * link.var_tilt);

  return votes;
}

/// Whether a track that is looked for can have cast these votes. The sieve lets a few more through.
SAGITTA_INLINE Mask are_sought(const Job& job, const Pivot& pivot, const Link& link, const Votes& votes) {
  constexpr float kSigmas2 = tuning::kWindowSigmas * tuning::kWindowSigmas;
  const Real path =
      arc_ratio(min(Real(square(votes.curvature)) * (pivot.radius * pivot.radius / 4), 0.85F)) * pivot.radius;
  const Real past_curvature = max(abs(votes.curvature) - link.max_curvature, 0.0F);
  const Real past_beam = max(abs(votes.slope * path - (pivot.z - job.tables.beam.z)) - job.tables.z0_reach, 0.0F);
  return (square(past_curvature) < votes.var_curvature * kSigmas2) &
         (square(past_beam) < votes.var_slope * (kSigmas2 * pivot.radius * pivot.radius));
}

/// Votes without the beam line. The chord's angle to the pivot's radius stands in place of the curvature.
SAGITTA_INLINE Votes cast_free_votes(const Pivot& pivot, const Link& link, float side, const Chords& chords) {
  const Real per_chord = side / chords.length;
  const Real sine = chords.cross * Real(per_chord * pivot.per_radius);
  const Real per_chord2 = square(per_chord);
  Votes votes;
  votes.curvature = sine * arc_ratio(min(square(sine), 0.85F));
  // The softest track takes up a third of a peak's chi2.
  votes.var_curvature =
      Real(square(chords.length)) * (link.max_curvature * link.max_curvature * 1.5F / tuning::kPeakChi2) +
      (per_chord2 * link.var_across + link.scattering);
  votes.slope = chords.rise * per_chord;
  const Real slope2 = square(votes.slope);
  votes.var_slope =
      per_chord2 * (slope2 * link.var_radial + link.var_z) +
      ((slope2 * 0.6F + 0.6F) * link.scattering + link.var_tilt * link.max_curvature * link.max_curvature);
  return votes;
}

}  // namespace sagitta::tracking::SAGITTA_LANES
