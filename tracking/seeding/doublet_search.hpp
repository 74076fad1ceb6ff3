// Finds the hits that make doublets with a middle hit.
#pragma once

#include "tracking/seeding/config.hpp"
#include "tracking/seeding/doublet_cuts.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// Goes through the windows on one side of a middle hit, in batches of Doublets::kCapacity.
template <Method kMethod>
class DoubletSearch {
 public:
  SAGITTA_INLINE DoubletSearch(int first_window, int count, float side, int most_hits)
      : window_(first_window - 1), last_window_(window_ + count), most_hits_(most_hits), side_(side) {}

  /// Replaces the doublets with the next batch. False once there are no more, or too many.
  SAGITTA_INLINE bool fill(const Job& job, const MiddleHit& middle, Doublets& doublets) {
    int filled = 0;
    do {
      while (hit_ < run_end_ && filled < Doublets::kCapacity && (!job.tables.has_strips || skip_used_hits(job)))
        test_hits(job, middle, doublets, filled);
    } while (filled < Doublets::kCapacity && next_run(job, middle));
    doublets.resize(filled);
    doublets_ += filled;
    return filled > 0 && !is_crowded();
  }

  /// So far: the hits in the windows' bins, and those of them that pass the cuts.
  [[nodiscard]] SAGITTA_INLINE int hits_seen() const { return seen_; }
  [[nodiscard]] SAGITTA_INLINE int doublets_seen() const { return doublets_; }
  [[nodiscard]] SAGITTA_INLINE bool is_crowded() const {
    return doublets_ > SeedingConfig::kMaxDoublets || seen_ > most_hits_;
  }

 private:
  SAGITTA_INLINE void test_hits(const Job& job, const MiddleHit& middle, Doublets& doublets, int& filled) {
    const Workspace& work = job.work;
    HitPositions places[kAtOnce];
    Int is_used[kAtOnce];
    SAGITTA_UNROLL for (int i = 0; i < kAtOnce; ++i) {
      places[i] = HitPositions::from(work, hit_ + i * kLanes);
      is_used[i] = load(work.is_used + (hit_ + i * kLanes));
    }
    SAGITTA_UNROLL for (int i = 0; i < kAtOnce; ++i, hit_ += kLanes) {
      const Chords chords = Chords::to(middle, places[i]);
      Mask keep = cuts_.passes(chords) & (is_used[i] == 0) & first_lanes(run_end_ - hit_);
      if (job.tables.headings > 1) keep &= cuts_.leads_outwards(chords);
      if (cuts_.has_times()) keep &= cuts_.is_in_time(chords, load(work.time + hit_));
      doublets.put(filled, keep, window_, hit_, chords);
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

  SAGITTA_INLINE bool next_run(const Job& job, const MiddleHit& middle) {
    if (runs_.is_done() && !next_window(job, middle)) return false;
    const BinRuns::Run run = runs_.next_run(job.work);
    hit_ = run.first;
    run_end_ = run.end;
    seen_ += run_end_ - hit_;
    return seen_ <= most_hits_;
  }

  SAGITTA_INLINE bool next_window(const Job& job, const MiddleHit& middle) {
    if (window_ == last_window_) return false;
    const LayerPairWindow& window = middle.windows[++window_];
    cuts_ = DoubletCuts<kMethod>(job, middle, window, side_);
    runs_ = middle.bin_runs(job, window);
    return true;
  }

  int window_, last_window_, most_hits_;
  float side_;
  DoubletCuts<kMethod> cuts_;
  BinRuns runs_;
  int hit_ = 0, run_end_ = 0, seen_ = 0, doublets_ = 0;
};

}  // namespace sagitta::tracking::SAGITTA_LANES
