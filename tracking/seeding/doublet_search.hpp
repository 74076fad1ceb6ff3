// Finds the hits that may vote for a pivot. Two thirds of those in a window's cells cannot, and are sifted out before
// their errors are worked out.
#pragma once

#include "tracking/seeding/doublets.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// A link's tolerances, for one pivot.
template <Method kMethod>
class Sieve {
 public:
  Sieve() = default;
  SAGITTA_INLINE Sieve(const Job& job, const Pivot& pivot, const Link& link, float side) {
    if constexpr (kMethod == Method::kDisplaced) {
      cross_per_length_ = pivot.radius * link.max_sine;
    } else {
      const Tolerances& allowed = link.tolerances;
      cross_per_length_ = allowed.half_curvature * pivot.radius + allowed.kink;
      cross_per_radius_ = allowed.radial * pivot.radius;
      cross_ = allowed.across * pivot.radius;
      const float slope = side * (pivot.z - job.tables.beam.z) * pivot.per_radius;
      slope_ = slope;
      const float fan = job.tables.z0_reach * pivot.per_radius;
      const float steepest = fabsf(slope) + fan;
      rise_per_length_ = fan + allowed.slope + allowed.slope_share * steepest;
      rise_ = allowed.z + allowed.z_per_slope * steepest;
    }
  }

  [[nodiscard]] SAGITTA_INLINE Mask passes(const Chords& chords) const {
    if constexpr (kMethod == Method::kDisplaced) return abs(chords.cross) < chords.length * cross_per_length_;
    return (abs(chords.cross) < (chords.length * cross_per_length_ + cross_per_radius_) * chords.radius + cross_) &
           (abs(chords.rise - chords.length * slope_) < chords.length * rise_per_length_ + rise_);
  }

 private:
  Real cross_per_length_ = 0.0F, cross_per_radius_ = 0.0F, cross_ = 0.0F;
  Real slope_ = 0.0F, rise_per_length_ = 0.0F, rise_ = 0.0F;
};

/// Goes through the windows of one side of a pivot, a roomful of voters at a time.
template <Method kMethod>
class Ballot {
 public:
  SAGITTA_INLINE Ballot(int first_link, int count, float side)
      : link_(first_link - 1), last_link_(link_ + count), side_(side) {}

  /// False once there are no more, or too many.
  SAGITTA_INLINE bool fill(const Job& job, const Pivot& pivot, Voters& voters) {
    int filled = 0;
    do {
      while (hit_ < run_end_ && filled < Voters::kRoom && (!job.tables.has_strips || skip_used_hits(job)))
        sift(job.work, pivot, voters, filled);
    } while (filled < Voters::kRoom && next_run(job, pivot));
    voters.resize(filled);
    voters_ += filled;
    return filled > 0 && !is_crowded();
  }

  /// So far: the hits of the windows' cells, and those of them that may vote.
  [[nodiscard]] SAGITTA_INLINE int hits_seen() const { return seen_; }
  [[nodiscard]] SAGITTA_INLINE int voters_seen() const { return voters_; }
  [[nodiscard]] SAGITTA_INLINE bool is_crowded() const {
    return voters_ > tuning::kMaxVoters || seen_ > tuning::kMaxHitsPerBallot;
  }

 private:
  SAGITTA_INLINE void sift(const Workspace& work, const Pivot& pivot, Voters& voters, int& filled) {
    Places places[kAtOnce];
    Int round[kAtOnce];
    SAGITTA_UNROLL for (int i = 0; i < kAtOnce; ++i) {
      places[i] = Places::from(work, hit_ + i * kLanes);
      round[i] = load(work.round + (hit_ + i * kLanes));
    }
    SAGITTA_UNROLL for (int i = 0; i < kAtOnce; ++i, hit_ += kLanes) {
      const Chords chords = Chords::to(pivot, places[i]);
      voters.put(filled, sieve_.passes(chords) & (round[i] != kUsed) & first_lanes(run_end_ - hit_), link_, hit_,
                 chords);
    }
  }

  /// Most hits on strips are ghosts of the first tracks. Returns false if the run has no other.
  SAGITTA_INLINE bool skip_used_hits(const Job& job) {
    for (; hit_ < run_end_; hit_ = (hit_ | 31) + 1) {
      if (const unsigned free = ~job.work.used_bits[hit_ >> 5] >> (hit_ & 31); free != 0)
        return (hit_ += lowest_bit(free)) < run_end_;
    }
    return false;
  }

  SAGITTA_INLINE bool next_run(const Job& job, const Pivot& pivot) {
    if (window_.is_done() && !next_window(job, pivot)) return false;
    const Window::Run run = window_.next_run(job.work);
    hit_ = run.first;
    run_end_ = run.end;
    seen_ += run_end_ - hit_;
    return seen_ <= tuning::kMaxHitsPerBallot;
  }

  SAGITTA_INLINE bool next_window(const Job& job, const Pivot& pivot) {
    if (link_ == last_link_) return false;
    const Link& link = pivot.links[++link_];
    sieve_ = Sieve<kMethod>(job, pivot, link, side_);
    window_ = pivot.window(job, link);
    return true;
  }

  int link_, last_link_;
  float side_;
  Sieve<kMethod> sieve_;
  Window window_;
  int hit_ = 0, run_end_ = 0, seen_ = 0, voters_ = 0;
};

}  // namespace sagitta::tracking::SAGITTA_LANES
