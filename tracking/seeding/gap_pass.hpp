// The transform for tracks that have no hits in three layers in a row, as where a sector is dead.
//
// A hit of such a track becomes a middle hit with windows in further layers. Those are wide, and most unused hits
// belong to no sought track. So the first round tries a sample of them, and the second gets a budget for the rest in
// proportion to the tracks that the sample predicts. Hits whose inner windows were empty get most of it. Where tracks
// cross few layers, the second round takes every hit.
#pragma once

#include "tracking/ambiguity/config.hpp"
#include "tracking/data/lists.hpp"
#include "tracking/following/config.hpp"
#include "tracking/seeding/config.hpp"
#include "tracking/seeding/middle_hits.hpp"
#include "tracking/seeding/peaks.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

struct CountFreeHits {
  static constexpr bool kScatters = true;
  static constexpr int kItems = kLanes == 1 ? 1 : 512;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return indexed_hits(job); }

  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    int free = 0;
    int behind_gaps = 0;
    for (int hit = first; hit < end; hit += kLanes) {
      const Mask is_free = (load(job.work.is_used + hit) == 0) & first_lanes(end - hit);
      free += count(is_free);
      behind_gaps += count(is_free & (load(job.work.is_behind_gap + hit) != 0));
    }
    // A GPU thread adds a constant, which the compiler can turn into one atomic for the whole warp.
    if (free > 0) Atomics{job.shared}.add(job.work.counters->free_hits, kItems == 1 ? 1 : free);
    if (behind_gaps > 0) Atomics{job.shared}.add(job.work.counters->free_behind_gaps, kItems == 1 ? 1 : behind_gaps);
  }
};

/// It runs before the round begins, and so sees the seeds and tracks of the one before.
struct SetGapBudgets {
  static constexpr int kItems = 1;
  SAGITTA_INLINE static int size(const Job& /*job*/, Step /*step*/) { return 1; }

  SAGITTA_INLINE static void run(const Job& job, Step step, int /*first*/, int /*end*/) {
    Counters& counters = *job.work.counters;
    if (step.round == 0) {
      const int sample = SeedingConfig::kMinGapSample + indexed_hits(job) / SeedingConfig::kHitsPerGapSample;
      counters.gap_budgets[0] = sample_of(counters.free_hits - counters.free_behind_gaps, SeedingConfig::kMinGapSample);
      counters.gap_budgets[1] = sample_of(counters.free_behind_gaps, sample);
      return;
    }
    const int predicted = predicted_tracks(job);
    const auto share_among = [predicted](int middle_hits) {
      const float work =
          static_cast<float>(predicted) * SeedingConfig::kGapWorkPerTrack / static_cast<float>(2 * middle_hits + 1);
      return GapBudget{
          work < SeedingConfig::kMinGapWork ? 0 : static_cast<int>(std::min(work, float{SeedingConfig::kMaxGapWork})),
          1};
    };
    counters.gap_budgets[0] = share_among(counters.free_hits);
    counters.gap_budgets[1] = share_among(counters.free_behind_gaps);
    counters.free_hits = counters.free_behind_gaps = 0;  // for a pass in the other direction
  }

  /// Extrapolates the sample's tracks across a gap. The first of them is not scaled up, and a sparse sample counts only
  /// sure ones.
  SAGITTA_INLINE static int predicted_tracks(const Job& job) {
    const Workspace& work = job.work;
    int found[2] = {0, 0};
    for (int track = work.counters->tracks_before_round; track < track_count(job); ++track) {
      const Candidate& candidate = work.candidates[work.accepted[track]];
      const Seed& seed = work.seeds[candidate.seed];
      const GapBudget& budget = work.counters->gap_budgets[work.is_behind_gap[seed.hits[1]]];
      const bool is_sure =
          candidate.score >= AmbiguityConfig::kSureScore || budget.stride <= SeedingConfig::kMaxDenseSampleStride;
      if (seed.hole_cost > 0 && is_sure) ++found[work.is_behind_gap[seed.hits[1]]];
    }
    int predicted = 0;
    for (int kind = 0; kind < 2; ++kind)
      predicted += found[kind] + std::max(found[kind] - 1, 0) * (work.counters->gap_budgets[kind].stride - 1);
    return predicted;
  }

  SAGITTA_INLINE static GapBudget sample_of(int hits, int most) {
    GapBudget budget{SeedingConfig::kSampleGapWork, 1};
    while (hits > budget.stride * most) budget.stride *= 2;
    return budget;
  }
};

struct ChooseGapMiddleHits {
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) {
    return job.work.counters->gap_budgets[1].work > 0 ? indexed_hits(job) : 0;
  }

  SAGITTA_INLINE static void run(const Job& job, Step step, int first, int end) {
    const Workspace& work = job.work;
    const Mask is_free = (load(work.is_used + first) == 0) & first_lanes(end - first);
    if (none(is_free)) return;
    const Int own_round =
        gather(job.tables.slices + step.pass.first_slice, &Slice::round, choose(is_free, load(work.slice + first), 0));
    const auto is_in_budget = [first](const GapBudget& budget) SAGITTA_LAMBDA {
      return all_lanes_if(budget.work > 0) & (((lane_numbers() + first) & (budget.stride - 1)) == 0);
    };
    const Mask is_behind_gap = load(work.is_behind_gap + first) != 0;
    const Mask is_budgeted = (is_behind_gap & is_in_budget(work.counters->gap_budgets[1])) |
                             (~is_behind_gap & is_in_budget(work.counters->gap_budgets[0]));
    store(choose(is_budgeted & (own_round != kNeverMiddle), step.round, own_round), work.round + first);
  }
};

struct GapVote : OnMiddleHits {
  SAGITTA_INLINE static void run(const Job& job, Step step, int first, int end) {
    for (int index = first; index < end; ++index) {
      const MiddleHit middle(job, step.pass, job.work.middle_hits[index]);
      const Slice& slice = *middle.slice;
      int work = job.work.counters->gap_budgets[job.work.is_behind_gap[middle.hit]].work;
      int outer_work = work / SeedingConfig::kWorkPartsPerOuterSide;
      work -= outer_work;
      const int inner_windows = windows_within(job, middle, 0, slice.inner_windows, work);
      outer_work += std::max(work, 0);
      const int outer_windows = windows_within(job, middle, slice.inner_windows, slice.outer_windows, outer_work);

      BestPeaks<SeedingConfig::kPeaksPerHit, 1> best;
      find_peaks<Method::kGaps>(job, middle, inner_windows, outer_windows, best);
      if (best.count == 0) continue;
      // Among the many hits that show no sign of a gap, more trials lower the score.
      float log_trials = 0;
      if (slice.free_hole_cost == 0 && job.work.is_behind_gap[middle.hit] == 0)
        log_trials = PerLane<float>(
            max(rough_log(static_cast<float>(job.work.counters->middle_hits)) - FollowingConfig::kLogOfUsualSeeds,
                0.0F))[0];
      const int place = reserve(job, job.work.counters->seeds, best.count, job.seed_capacity);
      for (int rank = 0; rank < best.count && place + rank < job.seed_capacity; ++rank) {
        Seed& seed = job.work.found_seeds[place + rank] = seed_of(step.pass, middle, best, rank);
        const float holes = hole_cost_of(job, middle, best.peaks[rank]);
        seed.rarity_score -= log_trials;
        seed.hole_cost = std::min(holes, float{FollowingConfig::kDeadRegionCost});
      }
    }
  }

  /// How many of a side's windows, nearest first, `work` is enough for. Their cost is taken from it.
  SAGITTA_INLINE static int windows_within(const Job& job, const MiddleHit& middle, int first, int windows, int& work) {
    for (int taken = 0; taken < windows; ++taken) {
      const LayerPairWindow& window = middle.windows[first + taken];
      const bool is_free = window.hole_cost <= middle.slice->free_hole_cost;
      if (!is_free && work < SeedingConfig::kWorkPerWindow) return taken;
      if (work <= 0) continue;
      const int cost = SeedingConfig::kWorkPerWindow + middle.bin_runs(job, window).hits(job.work);
      if (!is_free && cost > work) return taken;
      work -= cost;
    }
    return windows;
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
