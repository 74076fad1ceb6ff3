#include <gtest/gtest.h>

#include "tests/tracking/stage_rig.hpp"
#include "tracking/geometry/layer_crossing.hpp"

namespace sagitta::tracking::single_lane {
namespace {

TEST(Geometry, ArcsEndWhereTheHelixMeetsEachKindOfSurface) {
  Draw draw;
  for (int trial = 0; trial < 300; ++trial) {
    const ExactHelix helix{draw.either_sign(0.01, 1.5), draw(-0.3, 0.3), draw(1, 2), {draw(1, 20), draw(-20, 20), 0}};
    const TrackState state = state_of(helix);
    const auto expect_same = [&](const Arc& arc, auto level) {
      const double path = helix.path_to(level).value();
      ASSERT_TRUE(any(arc.exists));
      ASSERT_NEAR(arc.length.v, path, 1e-3);
      ASSERT_LT(distance(end_of(state, arc), helix.after(path)), 2e-3);
    };
    expect_same(CylindersAndDiscs::arc_to(state, {400.0F * 400, 0, ~kLane}),
                [](const Place& at) { return std::hypot(at[0], at[1]) - 400; });
    expect_same(CylindersAndDiscs::arc_to(state, {0, 500, kLane}), [](const Place& at) { return at[2] - 500; });
    expect_same(Planes::arc_to(state, {300, 0, ~kLane}), [](const Place& at) { return at[0] - 300; });
  }
}

TEST(Geometry, ATrackThatCurlsFirstHasNoArc) {
  const TrackState state = state_of({10, 0, 0.1});  // a circle of 167 mm radius
  EXPECT_TRUE(none(arc_to_cylinder(state, 400.0F * 400).exists));
  EXPECT_TRUE(none(arc_to_plane(state, 200).exists));
  EXPECT_TRUE(none(arc_to_disc(state, 500).exists));
}

TEST(Geometry, AHitsErrorAlongABarrelShrinksAcrossASlantedTrackAndShowsInZ) {
  const Plan plan(barrels(4), {});
  const double angle = 0.6;
  const LayerCrossing crossing(plan.tables(), state_of({1, angle, 2, {100, 0, 0}}), Records(plan.tables().surfaces, 1));
  EXPECT_NEAR(crossing.obliquity.v, 1 / std::cos(angle), 1e-5);
  EXPECT_NEAR(std::sqrt(crossing.var_loc0.v), 0.02 * std::cos(angle), 1e-6);
  EXPECT_NEAR(std::sqrt(crossing.var_loc1.v), std::hypot(0.1, 2 * 0.02 * std::sin(angle)), 1e-6);
}

TEST(Geometry, TheFrameBehindATargetHasTheBeamAlongXAndTheFieldAlongZ) {
  const Detector detector = planes_behind_target(4);
  const Frame frame(detector);
  EXPECT_EQ(frame.point_of(Triple{0, 0, 250}), (Triple{250, 0, 0}));
  EXPECT_EQ(frame.field_at({100, 0, 0}), (Triple{0, 0, kTestTesla}));
  EXPECT_EQ(frame.point_in_lab(frame.point_of(Triple{1, 2, 3})), (Triple{1, 2, 3}));
}

}  // namespace
}  // namespace sagitta::tracking::single_lane
