#include <gtest/gtest.h>

#include <set>

#include "tests/tracking/stage_rig.hpp"
#include "tracking/ambiguity/config.hpp"
#include "tracking/ambiguity/curlers.hpp"
#include "tracking/ambiguity/mark_used_hits.hpp"
#include "tracking/ambiguity/resolve.hpp"
#include "tracking/ambiguity/reweight_2d.hpp"

namespace sagitta::tracking::single_lane {
namespace {

struct Offer {
  std::vector<int> hits;
  float score;
  int id;
  bool has_holes = false;
};

Hits four_tracks() { return hits_of(barrels(6), {{1, 0, 0}, {1, 1, 0}, {1, 2, 0}, {1, 3, 0}}); }

/// The ids of the candidates that become tracks.
std::set<int> resolve(StageRig& rig, const std::vector<Offer>& offers) {
  for (const Offer& offer : offers) {
    rig.add_candidate(offer.hits, offer.score, offer.id);
    rig.job.work.candidates[candidate_count(rig.job) - 1].is_like_chance = offer.has_holes;
  }
  for (int iteration = 0; iteration < AmbiguityConfig::kIterationsAmongAll; ++iteration) {
    ++rig.step.iteration;
    rig.run<ClaimHits, AwardHits>();
  }
  std::set<int> ids;
  for (const int index : std::span(rig.job.work.accepted, track_count(rig.job)))
    ids.insert(rig.job.work.candidates[index].id);
  return ids;
}

std::set<int> winners(const std::vector<Offer>& offers) {
  StageRig rig(barrels(6), four_tracks());
  return resolve(rig, offers);
}

TEST(Ambiguity, OfTwoCandidatesWithTheSameHitsTheHigherScoreWinsAndThenTheHigherId) {
  EXPECT_EQ(winners({{{5, 4, 3, 2, 1, 0}, 30, 1}, {{5, 4, 3, 2, 1, 100}, 20, 2}}), std::set{1});
  EXPECT_EQ(winners({{{5, 4, 3, 2, 1, 0}, 30, 1}, {{5, 4, 3, 2, 1, 100}, 30, 2}}), std::set{2});
}

TEST(Ambiguity, ATrackMayShareAThirdOfItsHits) {
  EXPECT_EQ(winners({{{5, 4, 3, 2, 1, 0}, 30, 1}, {{105, 104, 103, 102, 1, 0}, 20, 2}}), (std::set{1, 2}));
  EXPECT_EQ(winners({{{5, 4, 3, 2, 1, 0}, 30, 1}, {{105, 104, 103, 2, 1, 0}, 20, 2}}), std::set{1});
}

TEST(Ambiguity, ATrackWithHolesNeedsEnoughHitsOfItsOwn) {
  const Offer whole{{5, 4, 3, 2, 1, 0}, 30, 1};
  EXPECT_EQ(winners({whole, {{3, 102, 101, 100}, 20, 2, false}}), (std::set{1, 2}));
  EXPECT_EQ(winners({whole, {{3, 102, 101, 100}, 20, 2, true}}), std::set{1});
  EXPECT_EQ(winners({whole, {{104, 3, 102, 101, 100}, 20, 2, true}}), (std::set{1, 2}));
}

TEST(Ambiguity, TheHitsOfALoserGoToTheNextCandidate) {
  EXPECT_EQ(
      winners(
          {{{5, 4, 3, 2, 1, 0}, 40, 1}, {{105, 104, 103, 2, 1, 0}, 30, 2}, {{105, 104, 103, 102, 101, 100}, 20, 3}}),
      (std::set{1, 3}));
}

TEST(Ambiguity, ALowScoreWaitsUntilAllCandidatesCompete) {
  StageRig rig(barrels(6), four_tracks());
  EXPECT_EQ(resolve(rig, {{{5, 4, 3, 2, 1, 0}, AmbiguityConfig::kSureScore - 1, 1}}), std::set<int>{});
  rig.step.is_among_all = true;
  EXPECT_EQ(resolve(rig, {}), std::set{1});
  rig.run<CountUsedHits>();
  for (int layer = 0; layer < 6; ++layer) EXPECT_EQ(rig.job.work.used_hits[layer], 1);
}

TEST(Ambiguity, TheOrderOfTheCandidatesDoesNotMatter) {
  Draw draw;
  for (int trial = 0; trial < 20; ++trial) {
    std::vector<Offer> offers;
    for (int id = 0; id < 12; ++id) {
      Offer& offer = offers.emplace_back(Offer{{}, static_cast<float>(20 + std::floor(draw(0, 3))), id});
      for (int layer = 5; layer >= 0; --layer)
        offer.hits.push_back(kIdsPerTrack * static_cast<int>(draw(0, 4)) + layer);
    }
    const std::set<int> expected = winners(offers);
    ASSERT_FALSE(expected.empty());
    std::ranges::shuffle(offers, std::mt19937(trial));
    ASSERT_EQ(winners(offers), expected);
  }
}

TEST(Ambiguity, WithoutZACandidateWhoseHitsOthersExplainLosesWeight) {
  StageRig rig(without_z(barrels(6)), four_tracks());
  constexpr float kPerfect = AmbiguityConfig::kScoreOfUnitWeight;
  const int real = rig.add_candidate({5, 4, 3, 2, 1, 0}, kPerfect, 1);
  rig.add_candidate({105, 104, 103, 102, 101, 100}, kPerfect, 2);
  rig.add_candidate({205, 204, 203, 202, 201, 200}, kPerfect, 3);
  const int chance = rig.add_candidate({5, 104, 203, 2, 101, 200}, kPerfect, 4);
  rig.run<ClearSupport, SumSupport, ShareSupport>();
  // Each of its hits has twice the weight, and a third of a real track's have.
  EXPECT_NEAR(rig.job.work.candidates[chance].score, kPerfect - std::log(2), 0.07);
  EXPECT_NEAR(rig.job.work.candidates[real].score, kPerfect - std::log(2) / 3, 0.07);
}

TEST(Ambiguity, ACurlersWayBackIsDroppedAndAnotherSoftTrackIsNot) {
  const Plan plan(barrels(10, 0.001F), {.min_pt = 0.1F});
  const auto soft_track = [](float q_over_pt, float phi, float z0, float slope) {
    Track track{.parameters = {0, phi, q_over_pt, z0, std::asinh(slope)}};
    for (int i = 0; i < kParameters; ++i) track.covariance[packed(i, i)] = i == kD0 || i == kZ0 ? 0.1F : 1e-4F;
    return track;
  };
  const auto pitch = static_cast<float>(0.1 * 2 * M_PI / (-kTestBend * 8));
  Reconstruction found{
      .tracks = {soft_track(8, 1, 0, 0.1F), soft_track(-8.1F, 1 - kPi, pitch, -0.1F), soft_track(-8.2F, 2, 30, -0.1F)}};
  drop_later_arcs(plan, found);
  ASSERT_EQ(found.tracks.size(), 2);
  EXPECT_EQ(found.tracks[0].parameters[kQOverPt], 8);
  EXPECT_EQ(found.tracks[1].parameters[kPhi], 2);
}

}  // namespace
}  // namespace sagitta::tracking::single_lane
