#include <gtest/gtest.h>

#include "tests/tracking/exact_tracks.hpp"
#include "tracking/simd/math.hpp"

namespace sagitta::tracking::single_lane {
namespace {

TEST(Simd, ElementaryFunctionsAreAsGoodAsStated) {
  Draw draw;
  for (int trial = 0; trial < 10'000; ++trial) {
    const auto x = static_cast<float>(draw(-1000, 1000));
    const auto y = static_cast<float>(draw(-1000, 1000));
    const auto positive = static_cast<float>(std::exp(draw(-30, 30)));
    ASSERT_NEAR(atan2(y, x).v, std::atan2(double{y}, double{x}), 5e-7);
    ASSERT_NEAR(log(positive).v, std::log(double{positive}), 4e-6);
    ASSERT_NEAR(rough_log(positive).v, std::log(double{positive}), 0.031);
    const double sine = draw(1e-3, 0.9);
    ASSERT_NEAR(arc_ratio(static_cast<float>(sine * sine)).v, std::asin(sine) / sine, 7e-4);
  }
}

TEST(Simd, AProductIsFusedWithItsSumUnlessItIsRoundedFirst) {
  const Real near_one = 1 + 0x1p-20F;
  EXPECT_EQ((near_one * near_one - (1 + 0x1p-19F)).v, 0x1p-40F);
  EXPECT_EQ((Real(near_one * near_one) - (1 + 0x1p-19F)).v, 0);
}

TEST(Simd, DifferencesOfFixedAzimuthsWrapAround) {
  EXPECT_NEAR(to_radians(to_phi_fixed(-3.1F) - to_phi_fixed(3.1F)).v, 2 * M_PI - 6.2, 1e-6);
}

}  // namespace
}  // namespace sagitta::tracking::single_lane
