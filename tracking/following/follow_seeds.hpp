// Turns seeds into candidates: first inwards, where a chance seed soon fails, and then the survivors outwards.
#pragma once

#include "tracking/data/lists.hpp"
#include "tracking/following/config.hpp"
#include "tracking/following/follower.hpp"
#include "tracking/following/origin_score.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

SAGITTA_INLINE Int seed_hit(const Job& job, Int seed, int place) {
  return gather(&job.work.seeds->hits[place], seed * static_cast<int>(sizeof(Seed) / sizeof(int)));
}

struct FollowInwards {
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return seed_count(job); }

  SAGITTA_INLINE static void run(const Job& job, Step step, int first, int end) {
    const Items seeds(first, end);
    const bool is_prompt = step.pass.method != Method::kDisplaced;
    const Int hits[3] = {seed_hit(job, seeds.index, 2), seed_hit(job, seeds.index, 1), seed_hit(job, seeds.index, 0)};
    const SeedMomentum start =
        is_prompt ? momentum_through_beam(job, step.pass, seeds.index, hits) : momentum_of_three(job, step.pass, hits);
    const Real hole_cost = gather(job.work.seeds, &Seed::hole_cost, seeds.index);
    Follower<kInwards> follower(job, hits, start.q_over_pt, start.variance, seeds.valid & start.is_in_range, step.pass,
                                hole_cost);
    follower.follow();
    const OriginScore origin = is_prompt ? prompt_origin_score(job, follower.state, hits[1])
                                         : OriginScore{displaced_origin_score(job, step.pass, follower.state, start)};
    const Real score = follower.seed_score + follower.score - follower.required_hole_cost -
                       (job.tables.modules.count > 0 ? min(follower.skipped_cost, hole_cost) : hole_cost) +
                       gather(job.work.seeds, &Seed::rarity_score, seeds.index) + origin.score;
    // Hits between a seed's are not looked for, so one that skips a live module is left to the passes for gaps.
    const Mask is_whole = ~(follower.skipped_cost > 0.0F) | all_lanes_if(step.pass.skips_layers());
    const Mask survives =
        follower.is_valid() & is_whole &
        (is_prompt ? follower.alive() & (score > 0.0F) : score > FollowingConfig::kMinDisplacedSeedScore);
    if (none(survives)) return;

    const PerLane<float> score_of(score);
    const PerLane<float> q_over_pt(follower.state.q_over_pt);
    const PerLane<float> variance(follower.state.cov(kQOverPt, kQOverPt));
    const PerLane<int> found(follower.hits);
    const PerLane<int> holes(follower.holes);
    const Mask may_have_strayed = all_lanes_if(job.tables.has_field && job.tables.has_overlaps) &
                                  (abs(follower.state.q_over_pt) > FollowingConfig::kStrayingQOverPt) &
                                  ((origin.impact_chi2 > FollowingConfig::kStrayingImpactChi2) | (follower.holes > 0));
    const PerLane<int> waits(one_if((follower.is_past_dead_regions() | may_have_strayed) & all_lanes_if(is_prompt)));
    int place = reserve(job, job.work.counters->candidates, count(survives), job.candidate_capacity);
    for (const int lane : LanesOf(survives)) {
      if (place >= job.candidate_capacity) return;
      const Seed& seed = job.work.seeds[first + lane];
      int* entries = entries_of(job, place);
      int length = follower.copy_seed(lane, entries, job.tables.longest_path);
      length += follower.copy_path(lane, entries + length, job.tables.longest_path - length);
      while (!is_prompt && entries[length - 1] < 0) --length;
      job.work.candidates[place++] = {
          score_of[lane],  q_over_pt[lane],        variance[lane],
          seed.id,         first + lane,           length,
          3 + found[lane], CandidateStatus::kOpen, holes[lane] > 0 || seed.has_many_doublets,
          waits[lane] != 0};
    }
  }
};

struct FollowOutwards {
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return new_candidate_count(job); }

  SAGITTA_INLINE static void run(const Job& job, Step step, int first, int end) {
    const Workspace& work = job.work;
    const int offset = work.counters->first_new_candidate;
    const Items items(offset + first, offset + end);
    const Int seed = gather(work.candidates, &Candidate::seed, items.index);
    const Int hits[3] = {seed_hit(job, seed, 0), seed_hit(job, seed, 1), seed_hit(job, seed, 2)};
    const Mask can_go_on =
        items.valid & (gather(work.layer, hits[2]) != (step.pass.heading > 0 ? job.tables.layer_count - 1 : 0));
    if (any(can_go_on)) extend(job, items, hits, can_go_on, offset + first, step.pass);
    for (int index = offset + first; index < offset + end; ++index) {
      Candidate& candidate = work.candidates[index];
      const bool may_gain = job.tables.has_overlaps && step.pass.method != Method::kDisplaced;
      if (passes_cuts(job, step.pass, candidate.score + (may_gain ? FollowingConfig::kMaxScoreFromOverlaps : 0),
                      candidate.hits)) {
        shortlist(job, index);
      } else {
        candidate.status = CandidateStatus::kRejected;
      }
    }
  }

  SAGITTA_INLINE static void extend(const Job& job, const Items& items, const Int (&hits)[3], Mask can_go_on, int first,
                                    const Pass& pass) {
    const Workspace& work = job.work;
    // The seed's hits are in the inward estimate already; doubling its variance undoes their counting twice.
    Follower<kOutwards> follower(job, hits, gather(work.candidates, &Candidate::q_over_pt, items.index),
                                 gather(work.candidates, &Candidate::var_q_over_pt, items.index) * 2.0F, can_go_on,
                                 pass, pass.method == Method::kGaps ? FollowingConfig::kDeadRegionCost : 0.0F);
    follower.follow();

    const PerLane<float> gain(follower.score - min(follower.trailing_cost, FollowingConfig::kEndingCost));
    const PerLane<int> holes(follower.holes);
    const PerLane<int> found(choose(follower.score > 0.0F, follower.hits, 0));
    const PerLane<float> q_over_pt(follower.state.q_over_pt);
    const PerLane<float> variance(follower.state.cov(kQOverPt, kQOverPt));
    for (const int lane : LanesOf(follower.is_valid())) {
      Candidate& candidate = work.candidates[first + lane];
      candidate.score += std::max(gain[lane], -float{FollowingConfig::kEndingCost});
      candidate.is_like_chance |= holes[lane] > 0;
      if (found[lane] == 0) continue;
      prepend(job, follower, lane, candidate, entries_of(job, first + lane));
      // A seed before a dipole knew nothing of its momentum.
      if (job.tables.field.is_dipole) candidate.q_over_pt = q_over_pt[lane], candidate.var_q_over_pt = variance[lane];
    }
  }

  SAGITTA_INLINE static void prepend(const Job& job, const Follower<kOutwards>& follower, int lane,
                                     Candidate& candidate, int* entries) {
    int* const end = entries + candidate.entries;
    int added = follower.copy_path(lane, end, job.tables.longest_path - candidate.entries);
    while (added > 0 && end[added - 1] < 0) --added;
    for (int i = 0; i < added; ++i) candidate.hits += end[i] >= 0 ? 1 : 0;
    reverse(entries, candidate.entries);
    candidate.entries += added;
    reverse(entries, candidate.entries);
  }

  SAGITTA_INLINE static void reverse(int* entries, int length) {
    for (int low = 0, high = length - 1; low < high; ++low, --high) {
      const int kept = entries[low];
      entries[low] = entries[high];
      entries[high] = kept;
    }
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
