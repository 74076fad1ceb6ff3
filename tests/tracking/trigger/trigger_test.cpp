#include <gtest/gtest.h>

#include "tests/tracking/exact_tracks.hpp"
#include "tracking/simd/lanes.hpp"
#include "tracking/trigger/trigger.hpp"

namespace sagitta::tracking::single_lane {
namespace {

Track track_of(float pt, float phi, float z0) { return {.parameters = {0, phi, 1 / pt, z0, 0}, .hit_count = 6}; }

FiredLines fired(const Menu& menu, const std::vector<Track>& tracks) {
  return decide(menu, barrels(6), {}, {.tracks = tracks});
}

TEST(Trigger, ALineFiresOnItsCountOfObjectsAndSetsItsOwnBit) {
  const Menu menu{{.name = "one", .min_pt = 10}, {.name = "two", .count = 2, .min_pt = 5}};
  EXPECT_EQ(fired(menu, {track_of(6, 0, 0)}), 0);
  EXPECT_EQ(fired(menu, {track_of(12, 0, 0)}), 1);
  EXPECT_EQ(fired(menu, {track_of(6, 0, 0), track_of(7, 1, 0)}), 2);
  EXPECT_EQ(fired(menu, {track_of(NAN, 0, 0), track_of(NAN, 1, 0)}), 0);
}

TEST(Trigger, OnlyTracksOfTheSameCollisionInTheConeCountAgainstIsolation) {
  const Menu menu{{.name = "isolated", .min_pt = 10, .max_activity = 0.1F}};
  EXPECT_EQ(fired(menu, {track_of(20, 3.1F, 0), track_of(3, -3.1F, 0)}), 0);
  EXPECT_EQ(fired(menu, {track_of(20, 3.1F, 0), track_of(3, 2.7F, 0)}), 1);
  EXPECT_EQ(fired(menu, {track_of(20, 3.1F, 0), track_of(3, -3.1F, 5)}), 1);
}

}  // namespace
}  // namespace sagitta::tracking::single_lane
