// Turns seeds into candidates: first inwards, where a chance seed soon fails, and then the survivors outwards.
#pragma once

#include "worker/tracking/follower.hpp"
#include "worker/tracking/lists.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

SAGITTA_INLINE Int seed_hit(const Job& job, Int seed, int place) {
  return gather(&job.work.seeds->hits[place], seed * static_cast<int>(sizeof(Seed) / sizeof(int)));
}

struct FollowInwards {
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return seed_count(job); }

  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const Items seeds(first, end);
    const Int hits[3] = {seed_hit(job, seeds.index, 2), seed_hit(job, seeds.index, 1), seed_hit(job, seeds.index, 0)};
    const Momentum start =
        momentum_through_beam(job, hits[2], hits[0], gather(job.work.seeds, &Seed::var_curvature, seeds.index));
    Follower<kInwards> follower(job, hits, start.q_over_pt, start.variance, seeds.valid);
    follower.follow();
    const Real evidence =
        follower.seed_evidence + follower.evidence - follower.trailing_cost + beam_evidence(job, follower.state);
    const Mask survives = follower.sound() & follower.alive() & (evidence > 0.0F);
    if (none(survives)) return;

    const PerLane<float> evidence_of(evidence);
    const PerLane<float> q_over_pt(follower.state.q_over_pt);
    const PerLane<float> variance(follower.state.cov(kQOverPt, kQOverPt));
    const PerLane<int> found(follower.hits);
    int place = reserve(job, job.work.tally->candidates, count(survives), job.candidate_room);
    for (const int lane : LanesOf(survives)) {
      if (place >= job.candidate_room) return;
      const Seed& seed = job.work.seeds[first + lane];
      int* entries = entries_of(job, place);
      for (int i = 0; i < 3; ++i) entries[i] = seed.hits[2 - i];
      const int length = 3 + follower.copy_trail(lane, entries + 3, job.tables.longest_path - 3);
      job.work.candidates[place++] = {evidence_of[lane], q_over_pt[lane], variance[lane],  seed.name,
                                      first + lane,      length,          3 + found[lane], Verdict::kOpen};
    }
  }

  struct Momentum {
    Real q_over_pt, variance;
  };

  SAGITTA_INLINE static Momentum momentum_through_beam(const Job& job, Int inner_hit, Int outer_hit,
                                                       Real var_curvature) {
    const Tables& tables = job.tables;
    if (!tables.has_field) return {tables.max_q_over_pt, 0.0F};
    const Point inner = hit_at(job.work, inner_hit);
    const Point outer = hit_at(job.work, outer_hit);
    const Real dx = outer.x - inner.x;
    const Real dy = outer.y - inner.y;
    const Real per_chord = 1.0F / max(sqrt(dx * dx + dy * dy), 1e-3F);
    const Real curvature = ((inner.x - tables.beam.x) * dy - (inner.y - tables.beam.y) * dx) * Real(per_chord * 2.0F) /
                           (gather(job.work.radius, inner_hit) * gather(job.work.radius, outer_hit));
    Real bend = tables.field.central_bend;
    if (tables.field.r_nodes != 0) {
      TrackState heading;
      heading.cos_phi = dx * per_chord;
      heading.sin_phi = dy * per_chord;
      heading.slope = (outer.z - inner.z) * per_chord;
      // A circle through three points has the mean curvature around their centroid.
      const Point centroid{(inner.x + outer.x) * (1.0F / 3), (inner.y + outer.y) * (1.0F / 3),
                           (inner.z + outer.z + tables.beam.z) * (1.0F / 3)};
      bend = field_effect(tables.field, heading, centroid).bend;
    }
    const Real per_bend = 1.0F / bend;
    const float softest = 2 * tables.max_q_over_pt;
    return {clamp(curvature * per_bend, -softest, softest),
            clamp(var_curvature * square(per_bend), 0.0F, softest * softest)};
  }

  /// For or against a track, from how well it points back to the beam spot.
  SAGITTA_INLINE static Real beam_evidence(const Job& job, TrackState state) {
    const BeamSpot& beam = job.tables.beam;
    go_to_line(state, beam.x, beam.y);
    const Real impact2 = square(state.left(beam.x - state.at.x, beam.y - state.at.y));
    const Real variance = state.cov(kSideways, kSideways) + beam.sigma_xy * beam.sigma_xy;
    constexpr float kDecayCost = 3;    // one track in twenty comes from a decay in flight
    constexpr float kDecayReach2 = 1;  // mm^2
    const Real across = min(misfit(impact2 / variance), misfit(impact2 / (variance + kDecayReach2)) + kDecayCost);
    const Real along =
        misfit(square(state.at.z - beam.z) / (state.cov(kHeight, kHeight) + beam.sigma_z * beam.sigma_z));
    return 2.0F - across - along;
  }
};

struct FollowOutwards {
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return new_candidate_count(job); }

  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const Workspace& work = job.work;
    const int offset = work.tally->first_new_candidate;
    const Items items(offset + first, offset + end);
    const Int seed = gather(work.candidates, &Candidate::seed, items.index);
    const Int hits[3] = {seed_hit(job, seed, 0), seed_hit(job, seed, 1), seed_hit(job, seed, 2)};
    const Mask can_go_on = items.valid & (gather(work.layer, hits[2]) < job.tables.layer_count - 1);
    if (any(can_go_on)) extend(job, items, hits, can_go_on, offset + first);
    for (int index = offset + first; index < offset + end; ++index) {
      Candidate& candidate = work.candidates[index];
      if (candidate.evidence >= tuning::kLeastEvidence && candidate.hits >= job.tables.min_hits) {
        shortlist(job, index);
      } else {
        candidate.verdict = Verdict::kRejected;
      }
    }
  }

  SAGITTA_INLINE static void extend(const Job& job, const Items& items, const Int (&hits)[3], Mask can_go_on,
                                    int first) {
    const Workspace& work = job.work;
    // The seed's hits are in the inward estimate already; doubling its variance undoes their counting twice.
    Follower<kOutwards> follower(job, hits, gather(work.candidates, &Candidate::q_over_pt, items.index),
                                 gather(work.candidates, &Candidate::var_q_over_pt, items.index) * 2.0F, can_go_on);
    follower.follow();

    // A particle may end anywhere, so holes after its last hit cost no more than the chance that it did.
    constexpr float kEndingCost = 3;
    const PerLane<float> gain(follower.evidence - min(follower.trailing_cost, kEndingCost));
    const PerLane<int> found(choose(follower.evidence > 0.0F, follower.hits, 0));
    for (const int lane : LanesOf(follower.sound())) {
      Candidate& candidate = work.candidates[first + lane];
      candidate.evidence += std::max(gain[lane], -float{kEndingCost});
      if (found[lane] > 0) prepend(job, follower, lane, candidate, entries_of(job, first + lane));
    }
  }

  SAGITTA_INLINE static void prepend(const Job& job, const Follower<kOutwards>& follower, int lane,
                                     Candidate& candidate, int* entries) {
    int* const end = entries + candidate.entries;
    int added = follower.copy_trail(lane, end, job.tables.longest_path - candidate.entries);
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
