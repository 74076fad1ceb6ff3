// The transform for tracks that have no hits in three layers in a row, as where a sector is dead.
//
// Such a track has a hit with a gap before it and another hit beyond, so that hit is a pivot with windows in further
// layers. Those are wide, and most hits that are left belong to no sought track. So the first round tries a sample of
// them, and the second gets time for the rest in proportion to the tracks that the sample promises. Hits whose inner
// windows held no hit at all go first. Where tracks cross few layers, the second round takes every hit.
#pragma once

#include "worker/tracking/lists.hpp"
#include "worker/tracking/peaks.hpp"
#include "worker/tracking/stages/list_pivots.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

struct CountFreeHits {
  static constexpr bool kScatters = true;
  static constexpr int kItems = kLanes == 1 ? 1 : 512;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return indexed_hits(job); }

  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    int free = 0;
    int behind_gaps = 0;
    for (int hit = first; hit < end; hit += kLanes) {
      const Mask is_free = (load(job.work.round + hit) != kUsed) & first_lanes(end - hit);
      free += count(is_free);
      behind_gaps += count(is_free & (load(job.work.is_behind_gap + hit) != 0));
    }
    // A GPU thread adds a constant, which the compiler can turn into one atomic for the whole warp.
    if (free > 0) Atomics{job.shared}.add(job.work.tally->free_hits, kItems == 1 ? 1 : free);
    if (behind_gaps > 0) Atomics{job.shared}.add(job.work.tally->free_behind_gaps, kItems == 1 ? 1 : behind_gaps);
  }
};

/// It runs before the round begins, and so sees the tracks of the one before.
struct SetGapBudget {
  static constexpr int kItems = 1;
  SAGITTA_INLINE static int size(const Job& /*job*/, Step /*step*/) { return 1; }

  SAGITTA_INLINE static void run(const Job& job, Step step, int /*first*/, int /*end*/) {
    Tally& tally = *job.work.tally;
    GapBudget& budget = tally.gap_budget;
    if (step.round == 0) {
      const int sample = tuning::kLeastGapSample + indexed_hits(job) / tuning::kHitsPerGapSample;
      budget = {tally.free_hits <= sample ? tuning::kSampleGapWork : 0, tuning::kSampleGapWork, 1};
      while (tally.free_behind_gaps > budget.stride * sample) budget.stride *= 2;
      return;
    }
    const float total = static_cast<float>(tally.tracks - tally.tracks_before_round) *
                        static_cast<float>(budget.stride) * tuning::kGapWorkPerTrack;
    const auto share_of = [total](int pivots) {
      const float share = std::min(total / static_cast<float>(pivots + 1), float{tuning::kMostGapWork});
      return share < tuning::kLeastGapWork ? 0 : static_cast<int>(share);
    };
    budget = {share_of(2 * tally.free_hits), share_of(2 * tally.free_behind_gaps), 1};
    tally.free_hits = tally.free_behind_gaps = 0;  // for a pass in the other direction
  }
};

struct ChooseGapPivots {
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) {
    return job.work.tally->gap_budget.behind_gap > 0 ? indexed_hits(job) : 0;
  }

  SAGITTA_INLINE static void run(const Job& job, Step step, int first, int end) {
    const Workspace& work = job.work;
    const GapBudget& budget = work.tally->gap_budget;
    const Mask is_free = (load(work.round + first) != kUsed) & first_lanes(end - first);
    if (none(is_free)) return;
    const Int first_round =
        gather(job.tables.slices + step.pass.first_slice, &Slice::round, choose(is_free, load(work.slice + first), 0));
    const Mask is_chosen = (choose(load(work.is_behind_gap + first) != 0, budget.behind_gap, budget.usual) > 0) &
                           (((lane_numbers() + first) & (budget.stride - 1)) == 0) & (first_round != kNeverPivot);
    store(choose(is_free, choose(is_chosen, step.round, first_round), kUsed), work.round + first);
  }
};

struct GapVote : OnPivots {
  SAGITTA_INLINE static void run(const Job& job, Step step, int first, int end) {
    const GapBudget budget = job.work.tally->gap_budget;
    for (int index = first; index < end; ++index) {
      const Pivot pivot(job, step.pass, job.work.pivots[index]);
      const Slice& slice = *pivot.slice;
      int work = job.work.is_behind_gap[pivot.hit] != 0 ? budget.behind_gap : budget.usual;
      // The outer side gets a third, since some hit of such a track has its gap on the inner one.
      int outer_work = work / 3;
      work -= outer_work;
      const int inner_links = links_within(job, pivot, 0, slice.inner_links, work);
      outer_work += std::max(work, 0);
      const int outer_links = links_within(job, pivot, slice.inner_links, slice.outer_links, outer_work);

      BestPeaks<tuning::kPeaksPerPivot, 1> best;
      find_peaks<Method::kGaps>(job, pivot, inner_links, outer_links, best);
      if (best.count == 0) continue;
      const int place = reserve(job, job.work.tally->seeds, best.count, job.seed_room);
      for (int rank = 0; rank < best.count && place + rank < job.seed_room; ++rank) {
        Seed& seed = job.work.found_seeds[place + rank] = seed_of(step.pass, pivot, best, rank);
        const float holes = hole_cost_of(job, pivot, best.peaks[rank]);
        seed.hole_cost = std::min(holes, float{tuning::kDeadRegionCost});
      }
    }
  }

  /// How many of a side's links, which come nearest first, the work pays for. It is charged for them.
  SAGITTA_INLINE static int links_within(const Job& job, const Pivot& pivot, int first, int links, int& work) {
    for (int taken = 0; taken < links; ++taken) {
      const Link& link = pivot.links[first + taken];
      const bool is_owed = link.hole_cost <= pivot.slice->owed_hole_cost;
      if (!is_owed && work < tuning::kWorkPerWindow) return taken;
      if (work <= 0) continue;
      const int cost = tuning::kWorkPerWindow + pivot.window(job, link).hits(job.work);
      if (!is_owed && cost > work) return taken;
      work -= cost;
    }
    return links;
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
