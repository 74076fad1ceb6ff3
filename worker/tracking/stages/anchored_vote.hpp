// The Hough transform in three dimensions.
//
// The beam line and one hit, the pivot, leave a track two unknowns: its curvature and its slope dz/ds. Each hit of
// the layers on either side that lies in the pivot's window therefore votes for one point of that plane. Votes are
// few, so the accumulator lists them with their errors and has no bins to fall between. A peak is an inner and an
// outer vote that agree.
//
// Without the beam line a vote is the direction and slope of the chord to the hit. Two then agree if their directions
// differ by no more than the softest track turns; the three hits give the curvature.
#pragma once

#include "worker/tracking/cells.hpp"
#include "worker/tracking/lists.hpp"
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
  votes.curvature = (dy * pivot.x - dx * pivot.y) * Real(per_area * (2 * side * per_pivot_radius));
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
  votes.var_slope = per_chord2 * (slope2 * link.var_radial + link.var_z) + var_kink * (slope2 * 0.7F + 0.7F);

  constexpr float kSigmas2 = tuning::kWindowSigmas * tuning::kWindowSigmas;
  const Real path = arc_ratio(min(curvature2 * (pivot.radius * pivot.radius / 4), 0.85F)) * pivot.radius;
  const Real past_curvature = max(abs(votes.curvature) - link.max_curvature, 0.0F);
  const Real past_beam = max(abs(votes.slope * path - (pivot.z - job.tables.beam.z)) - job.tables.z0_reach, 0.0F);
  votes.valid = (square(past_curvature) < votes.var_curvature * kSigmas2) &
                (square(past_beam) < votes.var_slope * (kSigmas2 * pivot.radius * pivot.radius)) &
                (load(work.round + first) != kUsedHit);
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
  votes.var_slope = per_chord2 * (slope2 * link.var_radial + link.var_z) + (slope2 * 0.6F + 0.6F) * link.scattering;
  votes.valid = (abs(sine) < link.max_sine) & (load(work.round + first) != kUsedHit);
  return votes;
}

/// Goes through the windows of one side of a pivot, an accumulator's worth of votes at a time.
template <Pass kPass>
class Ballot {
 public:
  SAGITTA_INLINE Ballot(const Link* links, int count, float side)
      : next_link_(links), links_end_(links + count), side_(side) {}

  /// Returns the number of votes, 0 once all are cast.
  template <int kRoom>
  SAGITTA_INLINE int fill(const Job& job, const Pivot& pivot, Accumulator<kRoom>& into) {
    int filled = 0;
    while (filled < kRoom && (hit_ < run_end_ || next_run(job, pivot))) {
      const Link& link = next_link_[-1];
      const Votes votes = kPass == Pass::kPrompt ? cast_votes(job, pivot, link, side_, hit_)
                                                 : cast_free_votes(job, pivot, link, side_, hit_);
      const Mask valid = votes.valid & first_lanes(run_end_ - hit_);
      compress(votes.curvature, valid, into.curvature + filled);
      compress(votes.var_curvature, valid, into.var_curvature + filled);
      compress(votes.slope, valid, into.slope + filled);
      compress(votes.var_slope, valid, into.var_slope + filled);
      compress(lane_numbers() + hit_, valid, into.hit + filled);
      filled += count(valid);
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
    if (seen_ <= tuning::kMaxHitsPerWindow) return true;
    Atomics{job.shared}.set_bits(job.work.tally->trouble, kSaturated);
    hit_ = run_end_;
    return false;
  }

  SAGITTA_INLINE bool next_window(const Job& job, const Pivot& pivot) {
    if (next_link_ == links_end_) return false;
    const Link& link = *next_link_++;
    grid_ = job.work.grids + link.layer;
    strip_ = strip_of(*grid_, pivot.turn - link.half_turn);
    const int span = strip_of(*grid_, pivot.turn + link.half_turn) - strip_;
    strips_left_ = (span < 0 ? span + grid_->strips : span) + 1;
    first_cell_ = cell_along(*grid_, link.low);
    last_cell_ = cell_along(*grid_, link.high);
    return true;
  }

  const Link* next_link_;
  const Link* links_end_;
  const LayerGrid* grid_ = nullptr;
  float side_;
  int strip_ = 0, strips_left_ = 0, first_cell_ = 0, last_cell_ = 0;
  int hit_ = 0, run_end_ = 0, seen_ = 0;
};

struct Peak {
  float chi2;
  int outer, inner;
  float var_curvature;

  SAGITTA_INLINE bool beats(const Peak& other) const {
    if (chi2 != other.chi2) return chi2 < other.chi2;
    return outer != other.outer ? outer < other.outer : inner < other.inner;
  }
};

/// The sharpest peaks of a pivot, best first and one for each outer hit, in whatever order they are offered.
template <int kMost>
struct BestPeaks {
  Peak peaks[kMost];
  int count = 0;

  SAGITTA_INLINE void offer(const Peak& peak) {
    int place = 0;
    while (place < count && peaks[place].outer != peak.outer) ++place;
    if (place == kMost) --place;
    if (place == count) {
      ++count;
    } else if (!peak.beats(peaks[place])) {
      return;
    }
    for (; place > 0 && peak.beats(peaks[place - 1]); --place) peaks[place] = peaks[place - 1];
    peaks[place] = peak;
  }
};

template <int kInnerRoom, int kOuterRoom, int kMost>
SAGITTA_INLINE void find_peaks(const Accumulator<kInnerRoom>& inner, int inner_count,
                               const Accumulator<kOuterRoom>& outer, int outer_count, BestPeaks<kMost>& best) {
  for (int first = 0; first < outer_count; first += kLanes) {
    const Mask valid = first_lanes(outer_count - first);
    const Real curvature = select(valid, load(outer.curvature + first), 0.0F);
    const Real slope = select(valid, load(outer.slope + first), 0.0F);
    const Real var_curvature = select(valid, load(outer.var_curvature + first), 1.0F);
    const Real var_slope = select(valid, load(outer.var_slope + first), 1.0F);
    Real least = tuning::kPeakChi2;
    Int partner = -1;
    for (int vote = 0; vote < inner_count; ++vote) {
      const Real both_curvature = var_curvature + inner.var_curvature[vote];
      const Real both_slope = var_slope + inner.var_slope[vote];
      const Real chi2 = (Real(square(curvature - inner.curvature[vote])) * both_slope +
                         Real(square(slope - inner.slope[vote])) * both_curvature) /
                        (both_curvature * both_slope);
      partner = choose(chi2 < least, vote, partner);
      least = min(chi2, least);
    }
    const PerLane<float> chi2(least);
    const PerLane<int> vote(partner);
    for (const int lane : LanesOf(valid & (partner >= 0))) {
      best.offer({chi2[lane], outer.hit[first + lane], inner.hit[vote[lane]],
                  std::min(outer.var_curvature[first + lane], inner.var_curvature[vote[lane]])});
    }
  }
}

/// Makes seeds of the peaks of the round's pivots.
template <Pass kPass>
struct VoteAroundPivots {
  static constexpr int kPeaks = kPass == Pass::kPrompt ? tuning::kPeaksPerPivot : tuning::kFreePeaksPerPivot;
  static constexpr int kItems = kLanes;
  /// On the GPU each thread has one in shared memory; an odd size keeps the threads in different banks.
  using Scratch = Accumulator<kLanes == 1 ? 15 : 256>;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return indexed_hits(job); }

  SAGITTA_INLINE static void run(const Job& job, Step step, int first, int end, Scratch& inner) {
    for (const int lane : LanesOf((load(job.work.round + first) == step.round) & first_lanes(end - first))) {
      vote_around(job, first + lane, inner);
    }
  }

  SAGITTA_INLINE static void vote_around(const Job& job, int hit, Scratch& inner) {
    const Workspace& work = job.work;
    const Slice& slice = job.tables.slices[work.slice[hit]];
    const Pivot pivot{hit,
                      static_cast<unsigned>(work.turn[hit]),
                      work.x[hit] - job.tables.beam.x,
                      work.y[hit] - job.tables.beam.y,
                      work.z[hit],
                      work.radius[hit],
                      &slice};
    const Link* links = job.tables.links + slice.first_link;
    Accumulator<kLanes == 1 ? 1 : 256> outer;
    BestPeaks<kPeaks> best;
    Ballot<kPass> inner_ballot(links, slice.inner_links, -1);
    while (const int inner_count = inner_ballot.fill(job, pivot, inner)) {
      Ballot<kPass> outer_ballot(links + slice.inner_links, slice.outer_links, +1);
      while (const int outer_count = outer_ballot.fill(job, pivot, outer)) {
        find_peaks(inner, inner_count, outer, outer_count, best);
      }
    }
    if (best.count == 0) return;
    const int place = reserve(job, work.tally->seeds, best.count, job.seed_room);
    for (int rank = 0; rank < best.count && place + rank < job.seed_room; ++rank) {
      const Peak& peak = best.peaks[rank];
      work.seeds[place + rank] = {{peak.inner, hit, peak.outer}, hit * kPeaks + rank, peak.var_curvature};
    }
  }
};

struct AnchoredVote : VoteAroundPivots<Pass::kPrompt> {};
struct DisplacedVote : VoteAroundPivots<Pass::kDisplaced> {};

}  // namespace sagitta::tracking::SAGITTA_LANES
