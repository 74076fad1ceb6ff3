// Finds the hits that may vote for a pivot. Two thirds of those in a window's cells cannot, and are sifted out at a
// quarter of a vote's cost.
#pragma once

#include "common/model/limits.hpp"
#include "worker/tracking/lanes/atomics.hpp"
#include "worker/tracking/votes.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// A voter is a hit, below the number of its link among the pivot's.
inline constexpr int kHitBits = 23;
inline constexpr int kHitMask = (1 << kHitBits) - 1;
static_assert(limits::kHitsPerEvent < kHitMask && limits::kLayers < 1 << (31 - kHitBits));

/// A GPU thread loads for so many steps before it takes the first, and so waits for memory only once.
inline constexpr int kAtOnce = kLanes == 1 ? 4 : 1;
inline constexpr int kVoterRoom = kLanes == 1 ? 64 : 256;
/// With what a last vector may write beyond.
inline constexpr int kVoterSlots = kVoterRoom + (kAtOnce + 1) * kLanes;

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

  /// Returns the number of voters, 0 once there are no more.
  SAGITTA_INLINE int fill(const Job& job, const Pivot& pivot, int (&voters)[kVoterSlots]) {
    int filled = 0;
    do {
      while (hit_ < run_end_ && filled < kVoterRoom && (!job.tables.has_strips || skip_used_hits(job)))
        sift(job.work, pivot, voters, filled);
    } while (filled < kVoterRoom && next_run(job, pivot, filled));
    voters_ += filled;
    return filled;
  }

 private:
  SAGITTA_INLINE void sift(const Workspace& work, const Pivot& pivot, int* voters, int& filled) {
    Places places[kAtOnce];
    Int round[kAtOnce];
    SAGITTA_UNROLL for (int i = 0; i < kAtOnce; ++i) {
      const int hit = hit_ + i * kLanes;
      places[i] = {load(work.x + hit), load(work.y + hit), load(work.z + hit), load(work.radius + hit)};
      round[i] = load(work.round + hit);
    }
    SAGITTA_UNROLL for (int i = 0; i < kAtOnce; ++i, hit_ += kLanes) {
      const Mask passes = sieve_.passes(Chords(pivot, places[i])) & (round[i] != kUsed) & first_lanes(run_end_ - hit_);
      store_numbers(passes, hit_ + (link_ << kHitBits), voters + filled);
      filled += count(passes);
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

  SAGITTA_INLINE bool next_run(const Job& job, const Pivot& pivot, int filled) {
    if (strips_left_ == 0 && !next_window(job, pivot)) return false;
    const int* starts =
        job.work.cell_start + grid_->first_cell + static_cast<std::ptrdiff_t>(strip_ * grid_->cells_per_strip);
    hit_ = starts[first_cell_];
    run_end_ = starts[last_cell_ + 1];
    strip_ = strip_ + 1 == grid_->strips ? 0 : strip_ + 1;
    --strips_left_;
    seen_ += run_end_ - hit_;
    // The first test spares the wait for the count.
    if (seen_ <= tuning::kMaxHitsPerWindow ||
        (seen_ <= tuning::kMaxHitsPerBallot && voters_ + filled <= tuning::kMaxHitsPerWindow))
      return true;
    Atomics{job.shared}.set_bits(job.work.tally->trouble, kSaturated);
    hit_ = run_end_;
    return false;
  }

  SAGITTA_INLINE bool next_window(const Job& job, const Pivot& pivot) {
    if (link_ == last_link_) return false;
    const Link& link = pivot.links[++link_];
    sieve_ = Sieve<kMethod>(job, pivot, link, side_);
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

  int link_, last_link_;
  float side_;
  Sieve<kMethod> sieve_;
  const LayerGrid* grid_ = nullptr;
  int strip_ = 0, strips_left_ = 0, first_cell_ = 0, last_cell_ = 0;
  int hit_ = 0, run_end_ = 0, seen_ = 0, voters_ = 0;
};

}  // namespace sagitta::tracking::SAGITTA_LANES
