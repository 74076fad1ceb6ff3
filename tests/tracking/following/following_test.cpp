#include <gtest/gtest.h>

#include "tests/tracking/stage_rig.hpp"
#include "tracking/following/collect_overlaps.hpp"
#include "tracking/following/follow_seeds.hpp"

namespace sagitta::tracking::single_lane {
namespace {

constexpr ExactHelix kFollowed{0.5, 1, 0.7};
constexpr int kHole = -1;

/// The followed track, but for some layers, and another far from it, so that no layer is empty.
Hits hits_without(unsigned missing) {
  Hits hits = hits_of(barrels(10), {kFollowed}, missing);
  const Hits other = hits_of(barrels(10), {{0.5, -2, 0}});
  for (std::size_t hit = 0; hit < other.size(); ++hit)
    hits.add(kIdsPerTrack + other.id[hit], other.x[hit], other.y[hit], other.z[hit]);
  return hits;
}

/// The ids along the candidate of a seed about layer 6, from the outside in; none if it is not kept.
std::vector<int> followed(StageRig& rig) {
  rig.run<BeginRound>();
  rig.job.work.seeds[rig.counters().seeds++] = {.hits = {rig.hit_with(5), rig.hit_with(6), rig.hit_with(7)},
                                                .var_curvature = 1e-9F};
  rig.run<FollowInwards, FollowOutwards, CollectOverlaps>();
  std::vector<int> ids;
  if (candidate_count(rig.job) == 0 || rig.job.work.candidates[0].status != CandidateStatus::kOpen) return ids;
  for (const int entry : std::span(entries_of(rig.job, 0), rig.job.work.candidates[0].entries))
    ids.push_back(entry < 0 ? kHole : rig.id_of(entry));
  return ids;
}

TEST(Following, ASeedGrowsBothWaysIntoItsWholeTrack) {
  StageRig rig(barrels(10), hits_without(0));
  EXPECT_EQ(followed(rig), (std::vector{9, 8, 7, 6, 5, 4, 3, 2, 1, 0}));
  EXPECT_NEAR(rig.job.work.candidates[0].q_over_pt, kFollowed.q_over_pt, 0.01);
}

TEST(Following, AHoleIsListedAndCostsScore) {
  StageRig whole(barrels(10), hits_without(0));
  StageRig holed(barrels(10), hits_without(1U << 2));
  followed(whole);
  EXPECT_EQ(followed(holed), (std::vector{9, 8, 7, 6, 5, 4, 3, kHole, 1, 0}));
  EXPECT_LT(holed.job.work.candidates[0].score, whole.job.work.candidates[0].score + std::log(1 - 0.98));
}

TEST(Following, OfTwoHitsInARoadTheNearerIsTakenUnlessItIsUsed) {
  Hits hits = hits_without(0);
  hits.add(50, hits.x[2], hits.y[2], hits.z[2] + 0.2F);
  StageRig unused(barrels(10), hits);
  EXPECT_EQ(followed(unused).at(7), 2);
  StageRig used(barrels(10), hits);
  used.job.work.is_used[used.hit_with(2)] = 1;
  EXPECT_EQ(followed(used).at(7), 50);
}

TEST(Following, ASeedThatNoOtherHitConfirmsIsDropped) {
  StageRig rig(barrels(10), hits_without(0b1100011111));
  EXPECT_EQ(followed(rig), std::vector<int>{});
}

TEST(Following, AHitAtAnotherDepthOfALayerIsAddedAndOneInTheSameSensorIsNot) {
  Detector detector = barrels(10);
  for (Layer& layer : detector.layers) layer.thickness = 6;
  Hits hits = hits_without(0);
  add_hit(hits, 50, kFollowed.at_radius(152).value());
  hits.add(51, hits.x[4], hits.y[4], hits.z[4] + 0.15F);
  StageRig rig(detector, hits);
  const std::vector<int> ids = followed(rig);
  EXPECT_EQ(ids.size(), 11);
  EXPECT_EQ(std::ranges::count(ids, 50) + std::ranges::count(ids, 2), 2);
  EXPECT_EQ(std::ranges::count(ids, 51), 0);
}

TEST(Following, AHitsScoreIsItsLogLikelihoodRatio) {
  const Plan plan(barrels(4), {});
  const TrackState state = state_of({1, 0, 0, {100, 0, 0}});
  const ResidualCovariance covariance(state, LayerCrossing(plan.tables(), state, Records(plan.tables().surfaces, 1)));
  const double density = std::exp(-3.0 / 2) / (2 * M_PI * 0.02 * 0.1);
  EXPECT_NEAR(hit_score(3, covariance, 0.01F).v, std::log(density / 0.01), 0.02);
}

}  // namespace
}  // namespace sagitta::tracking::single_lane
