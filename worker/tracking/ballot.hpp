// Segments from one hit, the pivot, to the hits of its neighbouring layers. The Hough transform counts them as votes,
// and the automaton links them.
//
// The beam line and the pivot leave a track two unknowns: its curvature and its slope dz/ds. Each hit in the pivot's
// window therefore votes for one point of that plane. Without the beam line a vote is the direction and slope of the
// chord to the hit.
#pragma once

#include "worker/tracking/cells.hpp"
#include "worker/tracking/lanes/atomics.hpp"
#include "worker/tracking/tuning.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

template <int kRoom>
struct Accumulator {
  static constexpr int kLength = kRoom + kLanes - 1;
  float curvature[kLength], var_curvature[kLength];
  float slope[kLength], var_slope[kLength];
  int hit[kLength];
};

struct Pivot {
  int hit;
  unsigned turn;
  float x, y, z, radius;  // x and y from the beam
  const Slice* slice;

  SAGITTA_INLINE Pivot(const Job& job, const Pass& pass, int index)
      : hit(index),
        turn(static_cast<unsigned>(job.work.turn[hit])),
        x(job.work.x[hit] - job.tables.beam.x),
        y(job.work.y[hit] - job.tables.beam.y),
        z(job.work.z[hit]),
        radius(job.work.radius[hit]),
        slice(job.tables.slices + pass.first_slice + job.work.slice[hit]) {}
};

struct Votes {
  Real curvature, var_curvature, slope, var_slope;
  Mask valid;
};

/// The votes of a vector of consecutive hits. `side` is -1 for a layer inside the pivot's and +1 outside.
SAGITTA_INLINE Votes cast_votes(const Job& job, const Pivot& pivot, const Link& link, float side, int first) {
  const Workspace& work = job.work;
  const Real dx = load(work.x + first) - (job.tables.beam.x + pivot.x);
  const Real dy = load(work.y + first) - (job.tables.beam.y + pivot.y);
  const Real radius = load(work.radius + first);
  const Real per_area = 1.0F / (sqrt(dx * dx + dy * dy) * radius);
  const Real per_chord = per_area * radius;
  const float per_pivot_radius = 1 / pivot.radius;

  Votes votes;
  votes.curvature =
      (dy * pivot.x - dx * pivot.y) * Real(per_area * (2 * side * per_pivot_radius * link.curvature_scale));
  const Real curvature2 = square(votes.curvature);
  const Real per_arc = per_chord - Real(curvature2 * (1.0F / 24)) * Real((dx * dx + dy * dy) * per_chord);
  votes.slope = (load(work.z + first) - pivot.z) * Real(per_arc * side);

  const Real slope2 = square(votes.slope);
  const Real per_chord2 = square(per_chord);
  const Real var_kink =
      min(curvature2 * pivot.slice->softness_per_curvature + pivot.slice->least_softness, 1.0F) * link.scattering;
  votes.var_curvature = Real(square(per_area)) * (4 * link.var_across) +
                        var_kink * (4 * per_pivot_radius * per_pivot_radius) +
                        (curvature2 * (per_chord2 * link.var_radial + link.var_field) + link.var_curvature);
  votes.var_slope = per_chord2 * (slope2 * link.var_radial + link.var_z) +
                    (var_kink * (slope2 * 0.7F + 0.7F) + curvature2 * link.var_tilt);

  constexpr float kSigmas2 = tuning::kWindowSigmas * tuning::kWindowSigmas;
  const Real path = arc_ratio(min(curvature2 * (pivot.radius * pivot.radius / 4), 0.85F)) * pivot.radius;
  const Real past_curvature = max(abs(votes.curvature) - link.max_curvature, 0.0F);
  const Real past_beam = max(abs(votes.slope * path - (pivot.z - job.tables.beam.z)) - job.tables.z0_reach, 0.0F);
  votes.valid = (square(past_curvature) < votes.var_curvature * kSigmas2) &
                (square(past_beam) < votes.var_slope * (kSigmas2 * pivot.radius * pivot.radius));
  return votes;
}

/// The same without the beam line. The chord's angle to the pivot's radius stands in place of the curvature.
SAGITTA_INLINE Votes cast_free_votes(const Job& job, const Pivot& pivot, const Link& link, float side, int first) {
  const Workspace& work = job.work;
  const Real dx = load(work.x + first) - (job.tables.beam.x + pivot.x);
  const Real dy = load(work.y + first) - (job.tables.beam.y + pivot.y);
  const Real chord2 = dx * dx + dy * dy;
  const Real per_chord = side / sqrt(chord2);
  const Real sine = (dy * pivot.x - dx * pivot.y) * Real(per_chord * (1 / pivot.radius));
  const Real per_chord2 = square(per_chord);
  Votes votes;
  votes.curvature = sine * arc_ratio(min(square(sine), 0.85F));
  // The softest track takes up a third of a peak's chi2.
  votes.var_curvature = chord2 * (link.max_curvature * link.max_curvature * 1.5F / tuning::kPeakChi2) +
                        (per_chord2 * link.var_across + link.scattering);
  votes.slope = (load(work.z + first) - pivot.z) * per_chord;
  const Real slope2 = square(votes.slope);
  votes.var_slope =
      per_chord2 * (slope2 * link.var_radial + link.var_z) +
      ((slope2 * 0.6F + 0.6F) * link.scattering + link.var_tilt * link.max_curvature * link.max_curvature);
  votes.valid = abs(sine) < link.max_sine;
  return votes;
}

/// Goes through the windows of one side of a pivot, an accumulator's worth of votes at a time.
template <Method kMethod>
class Ballot {
 public:
  SAGITTA_INLINE Ballot(const Link* links, int count, float side)
      : next_link_(links), links_end_(links + count), side_(side) {}

  /// Returns the number of votes, 0 once all are cast.
  template <int kRoom>
  SAGITTA_INLINE int fill(const Job& job, const Pivot& pivot, Accumulator<kRoom>& into) {
    int filled = 0;
    while (filled < kRoom && (hit_ < run_end_ || next_run(job, pivot))) {
      const Mask is_free = (load(job.work.round + hit_) != kUsed) & first_lanes(run_end_ - hit_);
      if (job.tables.has_strips && none(is_free)) {
        hit_ += kLanes;
        continue;
      }
      const Link& link = next_link_[-1];
      const Votes votes = kMethod == Method::kDisplaced ? cast_free_votes(job, pivot, link, side_, hit_)
                                                        : cast_votes(job, pivot, link, side_, hit_);
      const Mask valid = votes.valid & is_free;
      compress(votes.curvature, valid, into.curvature + filled);
      compress(votes.var_curvature, valid, into.var_curvature + filled);
      compress(votes.slope, valid, into.slope + filled);
      compress(votes.var_slope, valid, into.var_slope + filled);
      compress(lane_numbers() + hit_, valid, into.hit + filled);
      filled += count(valid);
      cast_ += count(valid);
      hit_ += kLanes;
    }
    return filled;
  }

 private:
  SAGITTA_INLINE bool next_run(const Job& job, const Pivot& pivot) {
    do {
      if (strips_left_ == 0 && !next_window(job, pivot)) return false;
      const int* starts =
          job.work.cell_start + grid_->first_cell + static_cast<std::ptrdiff_t>(strip_ * grid_->cells_per_strip);
      hit_ = starts[first_cell_];
      run_end_ = starts[last_cell_ + 1];
      strip_ = strip_ + 1 == grid_->strips ? 0 : strip_ + 1;
      --strips_left_;
    } while (hit_ == run_end_);
    seen_ += run_end_ - hit_;
    if (seen_ <= tuning::kMaxHitsPerBallot && cast_ <= tuning::kMaxHitsPerWindow) return true;
    Atomics{job.shared}.set_bits(job.work.tally->trouble, kSaturated);
    hit_ = run_end_;
    return false;
  }

  SAGITTA_INLINE bool next_window(const Job& job, const Pivot& pivot) {
    if (next_link_ == links_end_) return false;
    const Link& link = *next_link_++;
    grid_ = job.work.grids + link.layer;
    if (job.tables.has_walls) {
      open_on_wall(job, pivot, link);
      return true;
    }
    strip_ = strip_of(*grid_, pivot.turn - link.half_turn);
    const int span = strip_of(*grid_, pivot.turn + link.half_turn) - strip_;
    strips_left_ = (span < 0 ? span + grid_->strips : span) + 1;
    first_cell_ = cell_along(*grid_, link.low);
    last_cell_ = cell_along(*grid_, link.high);
    return true;
  }

  SAGITTA_INLINE void open_on_wall(const Job& job, const Pivot& pivot, const Link& link) {
    const BeamSpot& target = job.tables.beam;
    const float y = target.y + pivot.y * link.projection;
    const float z = target.z + (pivot.z - target.z) * link.projection;
    strip_ = strip_on_wall(*grid_, z - link.half_z);
    strips_left_ = strip_on_wall(*grid_, z + link.half_z) - strip_ + 1;
    first_cell_ = cell_on_wall(*grid_, y - link.half_y);
    last_cell_ = cell_on_wall(*grid_, y + link.half_y);
  }

  const Link* next_link_;
  const Link* links_end_;
  const LayerGrid* grid_ = nullptr;
  float side_;
  int strip_ = 0, strips_left_ = 0, first_cell_ = 0, last_cell_ = 0;
  int hit_ = 0, run_end_ = 0, seen_ = 0, cast_ = 0;
};

}  // namespace sagitta::tracking::SAGITTA_LANES
