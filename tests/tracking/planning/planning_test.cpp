#include <gtest/gtest.h>

#include "tests/tracking/stage_rig.hpp"
#include "tracking/planning/passes.hpp"
#include "tracking/seeding/middle_hits.hpp"

namespace sagitta::tracking::single_lane {
namespace {

using Passes = std::vector<std::pair<Method, int>>;

/// Each with its momentum in MeV.
Passes passes_of(const Detector& detector, const Search& search) {
  Passes passes;
  for (const Pass& pass : choose_passes(detector, search))
    passes.emplace_back(pass.method, std::lround(1000 / pass.max_q_over_pt));
  return passes;
}

TEST(Planning, PassesGoFromStiffToSoftAndEndWithGaps) {
  using enum Method;
  EXPECT_EQ(passes_of(barrels(6), {}), (Passes{{kPrompt, 1000}, {kGaps, 1000}}));
  EXPECT_EQ(passes_of(barrels(6), {.min_pt = 0.2F, .displaced = true}),
            (Passes{{kPrompt, 1000}, {kPrompt, 400}, {kPrompt, 200}, {kDisplaced, 200}, {kGaps, 200}}));
  EXPECT_EQ(passes_of(without_z(barrels(6)), {}), (Passes{{kHough2D, 1000}}));
  EXPECT_EQ(std::ranges::count(choose_passes(planes_behind_target(6), {}), kAutomaton, &Pass::method), 1);
}

TEST(Planning, LayersAreOrderedOutwardsHoweverTheFileListsThem) {
  Detector detector = barrels(6);
  std::ranges::shuffle(detector.layers, std::mt19937(1));
  const Plan plan(detector, {});
  EXPECT_TRUE(std::ranges::is_sorted(plan.detector().layers, {}, &Layer::position));
}

TEST(Planning, TheFirstThreeRoundsShareNoLayerAndTheEdgesHaveNoMiddleHits) {
  const Plan plan(barrels(10), {});
  std::vector<int> rounds;
  for (const Surface& surface : std::span(plan.tables().surfaces, 10))
    rounds.push_back(plan.tables().slices[surface.first_slice + surface.slices / 2].round);
  // The outer layers of so long a track have no late rounds.
  EXPECT_EQ(rounds, (std::vector{kNeverMiddle, 3, 2, 4, 3, 1, kNeverMiddle, kNeverMiddle, 0, kNeverMiddle}));
}

/// Expects each hit's windows in the last pass of that method to hold its track's hits in the next layers.
void expect_neighbours_in_windows(StageRig& rig) {
  for (const Pass& pass : std::span(rig.job.tables.passes, rig.job.tables.pass_count)) {
    if (pass.method == Method::kPrompt) rig.step.pass = pass;
  }
  int checked = 0;
  for (int hit = 0; hit < indexed_hits(rig.job); ++hit) {
    const MiddleHit middle(rig.job, rig.step.pass, hit);
    const int layer = rig.job.work.layer[hit];
    if (layer == 0 || layer + 1 == rig.job.tables.layer_count) continue;
    for (const int side : {-1, 1}) {
      const std::span windows(middle.windows, middle.slice->inner_windows + middle.slice->outer_windows);
      const auto window = std::ranges::find(windows, layer + side, &LayerPairWindow::layer);
      ASSERT_NE(window, windows.end());
      bool is_inside = false;
      for (BinRuns runs = middle.bin_runs(rig.job, *window); !runs.is_done();) {
        for (auto [other, end] = runs.next_run(rig.job.work); other < end; ++other)
          is_inside |= rig.id_of(other) == rig.id_of(hit) + side;
      }
      ASSERT_TRUE(is_inside) << "hit " << rig.id_of(hit) << ", side " << side;
      ++checked;
    }
  }
  EXPECT_GT(checked, 1000);
}

TEST(Planning, WindowsOnBarrelsHoldTheSoftestTracksFromTheEndsOfTheBeam) {
  Draw draw;
  std::vector<ExactHelix> tracks = draw.prompt_tracks(1000);
  for (ExactHelix& track : tracks)
    track.q_over_pt = draw.either_sign(3, 3.33), track.start[2] = draw.either_sign(180, 200);
  StageRig rig(barrels(6), hits_of(barrels(6), tracks), {.min_pt = 0.3F});
  expect_neighbours_in_windows(rig);
}

TEST(Planning, WindowsOnPlanesHoldTheSoftestTracks) {
  Draw draw;
  Hits hits;
  for (int track = 0; track < 1000; ++track) {
    // In the finder's frame. At the planes' widest angle 0.45 GeV of pT is a momentum of 1 GeV.
    const ExactHelix helix{draw.either_sign(0.9, 0.99), draw(-0.2, 0.2), draw.either_sign(0.02, 0.25)};
    for (int layer = 0; layer < 5; ++layer) {
      const Place at =
          helix.after(helix.path_to([&](const Place& place) { return place[0] - 100 * (layer + 1); }).value());
      add_hit(hits, kIdsPerTrack * track + layer, {at[1], at[2], at[0]});
    }
  }
  StageRig rig(planes_behind_target(5), hits, {.min_pt = 0.45F});
  expect_neighbours_in_windows(rig);
}

TEST(Planning, AHeavierParticleGetsWiderErrors) {
  const auto scattering = [](float mass) {
    const Plan plan(barrels(6), {.particle = {mass}});
    return plan.tables().windows->scattering;
  };
  // 1 / beta^2 at 1 GeV is 1.02 and 1.88, but less along this slice's steep tracks.
  EXPECT_GT(scattering(kProtonMass), scattering(kPionMass));
  EXPECT_LT(scattering(kProtonMass), 1.95 * scattering(kPionMass));
}

TEST(Planning, TablesFollowACopyOfThePlansBytes) {
  const Plan plan(barrels(6), {});
  const std::vector copy(plan.bytes().begin(), plan.bytes().end());
  const Tables moved = plan.tables_at(copy.data());
  EXPECT_NE(moved.surfaces, plan.tables().surfaces);
  EXPECT_EQ(moved.surfaces[3].position, 200);
  EXPECT_EQ(moved.windows[7].low, plan.tables().windows[7].low);
}

TEST(Planning, TwoLayersAreRefused) { EXPECT_THROW(Plan(barrels(2), {}), SettingsError); }

}  // namespace
}  // namespace sagitta::tracking::single_lane
