#include <gtest/gtest.h>

#include <set>

#include "tests/tracking/stage_rig.hpp"

namespace sagitta::tracking::single_lane {
namespace {

TEST(Binning, EachHitComesOnceOnItsLayerAndInItsBin) {
  const Hits hits = hits_of(barrels(6), Draw().prompt_tracks(300));
  const StageRig rig(barrels(6), hits);
  const Workspace& work = rig.job.work;
  ASSERT_EQ(indexed_hits(rig.job), hits.size());
  EXPECT_EQ(std::set(work.source, work.source + hits.size()).size(), hits.size());
  for (int hit = 0; hit < std::ssize(hits.id); ++hit) {
    ASSERT_EQ(work.layer[hit], rig.id_of(hit) % kIdsPerTrack);
    const LayerGrid& grid = work.grids[work.layer[hit]];
    const auto bin =
        std::upper_bound(work.bin_start, work.bin_start + rig.job.bin_count, hit) - work.bin_start - 1 - grid.first_bin;
    const auto phi_bin = bin / grid.v_bins;
    const double turns = std::fmod(std::atan2(work.y[hit], work.x[hit]) / (2 * M_PI) + 1, 1);
    ASSERT_NEAR(turns * grid.phi_bins, static_cast<double>(phi_bin) + 0.5, 0.501);
    ASSERT_NEAR((work.z[hit] + 1500) / 3000 * grid.v_bins, static_cast<double>(bin % grid.v_bins) + 0.5, 0.501);
  }
}

TEST(Binning, HitsOnNoLayerAreCountedAndLeftOut) {
  Hits hits = hits_of(barrels(4), {{1, 0, 0}});
  hits.add(50, 75, 0, 0);
  hits.add(51, 100, 0, 2000);
  const StageRig rig(barrels(4), hits);
  EXPECT_EQ(rig.counters().hits_outside, 2);
  EXPECT_EQ(indexed_hits(rig.job), 4);
}

TEST(Binning, OfTwoHitsAtOnePointTheLaterIsMasked) {
  Hits hits = hits_of(barrels(6), Draw().prompt_tracks(30));
  hits.add(99, hits.x[2], hits.y[2], hits.z[2] + 0.0002F);
  const StageRig rig(barrels(6), hits);
  EXPECT_EQ(rig.counters().hits_repeated, 1);
  EXPECT_EQ(rig.job.work.is_used[rig.hit_with(2)], 0);
  EXPECT_EQ(rig.job.work.is_used[rig.hit_with(99)], 1);
}

TEST(Binning, ACrowdIsNoiseInOneLayerAndAJetInAll) {
  std::vector<ExactHelix> jet;
  jet.reserve(200);
  for (int track = 0; track < 200; ++track) jet.push_back({0.01, 0.3, 0.2, {0, 0, 0.01 * track}});
  EXPECT_EQ(StageRig(barrels(6), hits_of(barrels(6), jet)).counters().hits_noisy, 0);

  Hits hits = hits_of(barrels(6), jet, ~(1U << 3));
  const Hits track = hits_of(barrels(6), {{0.5, -2, 0}});
  for (std::size_t hit = 0; hit < track.size(); ++hit) hits.add(99, track.x[hit], track.y[hit], track.z[hit]);
  const StageRig rig(barrels(6), hits);
  EXPECT_EQ(rig.counters().hits_noisy, 200);
  EXPECT_EQ(indexed_hits(rig.job), 6);
}

TEST(Binning, WithoutZALayersHitsAreInTheOrderOfAzimuth) {
  const Hits hits = hits_of(barrels(6), Draw().prompt_tracks(300));
  const StageRig rig(without_z(barrels(6)), hits);
  const int* const phi_fixed = rig.job.work.phi_fixed;
  EXPECT_TRUE(std::is_sorted(phi_fixed, phi_fixed + hits_in(rig.job, 0), std::less<unsigned>()));
  EXPECT_EQ(std::count(rig.job.work.z, rig.job.work.z + hits.size(), 0), hits.size());
}

}  // namespace
}  // namespace sagitta::tracking::single_lane
