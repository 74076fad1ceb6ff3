#include <gtest/gtest.h>

#include <set>

#include "tests/tracking/stage_rig.hpp"
#include "tracking/seeding/automaton.hpp"
#include "tracking/seeding/config.hpp"
#include "tracking/seeding/gap_pass.hpp"
#include "tracking/seeding/hough_2d.hpp"
#include "tracking/seeding/hough_2d_candidates.hpp"
#include "tracking/seeding/hough_3d.hpp"

namespace sagitta::tracking::single_lane {
namespace {

/// The tracks that have a seed of their own three hits among the round's.
std::set<int> seeded_tracks(const StageRig& rig) {
  std::set<int> tracks;
  for (const Seed& seed : std::span(rig.job.work.seeds, seed_count(rig.job))) {
    const auto track_of = [&](int place) { return rig.id_of(seed.hits[place]) / kIdsPerTrack; };
    if (track_of(0) == track_of(1) && track_of(1) == track_of(2)) tracks.insert(track_of(0));
  }
  return tracks;
}

TEST(Seeding, ADoubletVotesForItsTracksCurvatureAndSlope) {
  const auto tracks = Draw().prompt_tracks(100);
  const StageRig rig(barrels(6), hits_of(barrels(6), tracks));
  for (int track = 0; track < std::ssize(tracks); ++track) {
    const MiddleHit middle(rig.job, rig.step.pass, rig.hit_with(kIdsPerTrack * track + 3));
    for (const int side : {-1, 1}) {
      const LayerPairWindow& window = middle.windows[side < 0 ? 0 : 1];
      const Chords chord =
          Chords::to(middle, HitPositions::from(rig.job.work, rig.hit_with(kIdsPerTrack * track + 3 + side)));
      const Votes vote = cast_votes(middle, window, static_cast<float>(side), chord);
      ASSERT_NEAR(vote.transverse.v, tracks[track].curvature(), 0.01 * std::sqrt(vote.var_transverse.v));
      ASSERT_NEAR(vote.slope.v, tracks[track].slope, 0.01 * std::sqrt(vote.var_slope.v));
      ASSERT_TRUE(any(DoubletCuts<Method::kPrompt>(rig.job, middle, window, static_cast<float>(side)).passes(chord)));
    }
  }
}

TEST(Seeding, EachTrackGetsASeedInTheFirstRoundAndChanceFew) {
  StageRig rig(barrels(6), hits_of(barrels(6), Draw().prompt_tracks(500)));
  rig.run<BeginRound, ListMiddleHits, PromptVote>();
  EXPECT_EQ(rig.counters().middle_hits, 500);
  EXPECT_EQ(seeded_tracks(rig).size(), 500);
  EXPECT_LT(seed_count(rig.job), 510);
}

TEST(Seeding, SoftTracksTracksFromFarAlongTheBeamAndUsedHitsGiveNoSeed) {
  StageRig rig(barrels(6), hits_of(barrels(6), {{1.5, 0, 1}, {0.5, 1, 1, {0, 0, 260}}, {0.5, 2, 1}, {0.5, 3, 1}}));
  rig.job.work.is_used[rig.hit_with(2 * kIdsPerTrack + 5)] = 1;
  rig.run<BeginRound, ListMiddleHits, PromptVote>();
  EXPECT_EQ(seeded_tracks(rig), std::set{3});
}

TEST(Seeding, ATrackThatMissesTheBeamIsSeededOnlyByTheDisplacedPass) {
  StageRig rig(barrels(8), hits_of(barrels(8), {{0.5, 0, 1, {0, 30, 0}}}), {.displaced = true});
  rig.run<BeginRound, ListMiddleHits, PromptVote>();
  EXPECT_EQ(seed_count(rig.job), 0);
  rig.choose_pass(Method::kDisplaced);
  rig.run<AssignRounds, BeginRound, ListMiddleHits, DisplacedVote>();
  EXPECT_EQ(seeded_tracks(rig), std::set{0});
}

TEST(Seeding, TheBestPeaksAreKeptInOrderWithOneForEachOuterHit) {
  BestPeaks<3, 1> best;
  for (const Peak& peak :
       {Peak{5, 10, 0}, Peak{2, 11, 1}, Peak{9, 12, 2}, Peak{1, 10, 3}, Peak{4, 13, 4}, Peak{3, 11, 5}})
    best.offer(peak);
  ASSERT_EQ(best.count, 3);
  EXPECT_EQ((std::array{best.peaks[0].inner, best.peaks[1].inner, best.peaks[2].inner}), (std::array{3, 1, 4}));
}

/// Enough that the transform, which needs three layers in a row, finds nothing.
constexpr unsigned kEveryThirdLayer = 0b00100100;

/// With one more track that has a hit in each layer, since an empty layer is treated otherwise.
Hits hits_with_gaps(int tracks) {
  Hits hits = hits_of(barrels(8), Draw().prompt_tracks(tracks), kEveryThirdLayer);
  for (const int layer : {2, 5})
    add_hit(hits, kIdsPerTrack * tracks + layer, ExactHelix{0.5, 0, 0}.at_radius(50.0 * (layer + 1)).value());
  return hits;
}

TEST(Seeding, TheAutomatonGivesOneSeedForEachChainAcrossMissingLayers) {
  Detector detector = barrels(8);
  for (Layer& layer : detector.layers) layer.efficiency = 0.9F;
  StageRig rig(detector, hits_with_gaps(20), {.min_pt = 0.5F});
  rig.choose_pass(Method::kAutomaton);
  rig.run<AssignRounds, BeginRound, ListMiddleHits, ClearTriplets, MakeTriplets, LinkTriplets>();
  for (; rig.step.generation < SeedingConfig::kGenerations; ++rig.step.generation) rig.run<EvolveCounters>();
  rig.run<ClaimChains, SelectChains>();
  EXPECT_EQ(rig.counters().triplets, 4 * 20);
  EXPECT_EQ(seed_count(rig.job), 20);
  EXPECT_EQ(seeded_tracks(rig).size(), 20);
}

TEST(Seeding, TheGapPassSeedsWhatHasNoThreeLayersInARow) {
  StageRig rig(barrels(8), hits_with_gaps(5));
  for (; rig.step.round < rig.step.pass.rounds; ++rig.step.round) {
    rig.run<BeginRound, ListMiddleHits, PromptVote>();
    EXPECT_EQ(seed_count(rig.job), 0);
  }
  rig.choose_pass(Method::kGaps);
  rig.step.round = 0;
  rig.run<CountFreeHits, SetGapBudgets, ChooseGapMiddleHits, BeginRound, ListMiddleHits, GapVote>();
  EXPECT_EQ(seeded_tracks(rig).size(), 5);
}

TEST(Seeding, TheTransformWithoutZGivesEachTrackACandidateWithItsHitsAndMomentum) {
  const auto tracks = Draw().prompt_tracks(30);
  StageRig rig(without_z(barrels(8)), hits_of(barrels(8), tracks));
  rig.run<BeginRound, ClearLayerBits, MarkBins, ContinueSectors, WeighOccupancy, Hough2DVote, MakeCandidates2D>();
  std::set<int> found;
  std::set<int> whole;
  for (int index = 0; index < candidate_count(rig.job); ++index) {
    const std::span entries(entries_of(rig.job, index), rig.job.work.candidates[index].entries);
    const int track = rig.id_of(entries.front()) / kIdsPerTrack;
    const auto is_own = [&](int hit) { return hit >= 0 && rig.id_of(hit) / kIdsPerTrack == track; };
    const auto own = std::ranges::count_if(entries, is_own);
    if (own >= 5) found.insert(track);
    if (own < 8) continue;
    whole.insert(track);
    EXPECT_NEAR(rig.job.work.candidates[index].q_over_pt, tracks[track].q_over_pt, 1e-3);
  }
  EXPECT_EQ(found.size(), tracks.size());
  // Only the first two hits of a phi bin are looked at, and about one hit in fifty comes later.
  EXPECT_GE(whole.size(), 27);
}

}  // namespace
}  // namespace sagitta::tracking::single_lane
