#include <gtest/gtest.h>

#include <cstring>

#include "tests/tracking/stage_rig.hpp"
#include "tracking/fitting/config.hpp"
#include "tracking/fitting/fit_tracks.hpp"

namespace sagitta::tracking::single_lane {
namespace {

/// On the second barrel, with a covariance in which everything is correlated.
TrackState random_state(Draw& draw) {
  TrackState state = state_of({draw(-1, 1), draw(-0.5, 0.5), draw(-2, 2), {100, 0, 0}});
  const double sigmas[kParameters]{0.05, 5e-4, 0.01, 0.1, 1e-3};
  for (int source = 0; source < 2 * kParameters; ++source) {
    double shift[kParameters];
    for (int i = 0; i < kParameters; ++i) shift[i] = sigmas[i] * draw(-1, 1);
    for (int row = 0; row < kParameters; ++row) {
      for (int column = 0; column <= row; ++column)
        state.cov(row, column) += static_cast<float>(shift[row] * shift[column]);
    }
  }
  return state;
}

TEST(Fitting, AnUpdateIsTheTextbookKalmanUpdate) {
  const Plan plan(barrels(4), {});
  Draw draw;
  for (int trial = 0; trial < 200; ++trial) {
    const TrackState before = random_state(draw);
    const LayerCrossing crossing(plan.tables(), before, Records(plan.tables().surfaces, 1));
    const std::array r{draw(-0.2, 0.2), draw(-0.3, 0.3)};
    const auto c = [&](int row, int column) -> double { return before.cov(row, column).v; };
    // S = H C H' + V, K = C H' S^-1
    const double s00 = c(kLoc0, kLoc0) + crossing.var_loc0.v;
    const double s01 = c(kLoc0, kLoc1) + crossing.cov_loc0_loc1.v;
    const double s11 = c(kLoc1, kLoc1) + crossing.var_loc1.v;
    const auto weighted = [&](double a0, double a1, double b0, double b1) {
      return (a0 * b0 * s11 - (a0 * b1 + a1 * b0) * s01 + a1 * b1 * s00) / (s00 * s11 - s01 * s01);
    };
    const auto shift = [&](int row) { return weighted(c(row, kLoc0), c(row, kLoc1), r[0], r[1]); };

    TrackState state = before;
    const ResidualCovariance covariance(state, crossing);
    const Prediction prediction = Prediction::of(state, crossing, covariance);
    const Residual residual = prediction.residual(state.moved(0, static_cast<float>(r[0]), static_cast<float>(r[1])));
    update(state, covariance, residual, kLane);

    ASSERT_NEAR(prediction.chi2(residual).v, weighted(r[0], r[1], r[0], r[1]), 0.01);
    ASSERT_NEAR(before.left(state.at.x - before.at.x, state.at.y - before.at.y).v, shift(kLoc0), 3e-5);
    ASSERT_NEAR(before.left(state.cos_phi, state.sin_phi).v, shift(kPhi), 1e-6);
    ASSERT_NEAR((state.q_over_pt - before.q_over_pt).v, shift(kQOverPt), 1e-5);
    ASSERT_NEAR(state.at.z.v, shift(kLoc1), 3e-5);
    ASSERT_NEAR((state.slope - before.slope).v, shift(kSlope), 1e-6);
    for (int row = 0; row < kParameters; ++row) {
      for (int column = 0; column <= row; ++column) {
        ASSERT_NEAR(state.cov(row, column).v,
                    c(row, column) - weighted(c(row, kLoc0), c(row, kLoc1), c(column, kLoc0), c(column, kLoc1)),
                    1e-5 * std::sqrt(c(row, row) * c(column, column)));
      }
    }
  }
}

TEST(Fitting, ALaneThatTakesNoHitKeepsItsState) {
  const Plan plan(barrels(4), {});
  Draw draw;
  const TrackState before = random_state(draw);
  TrackState state = before;
  update(state, {state, LayerCrossing(plan.tables(), state, Records(plan.tables().surfaces, 1))}, {NAN, INFINITY, 0},
         ~kLane);
  using Numbers = std::array<float, sizeof(TrackState) / sizeof(float)>;
  EXPECT_EQ(std::bit_cast<Numbers>(state), std::bit_cast<Numbers>(before));
}

TEST(Fitting, TheVarianceOfACurvatureIsThatOfCirclesThroughThreeSmearedHits) {
  constexpr double kChord = 200;
  constexpr double kHalfWidth = 0.05;
  constexpr int kTrials = 20'000;
  Draw draw;
  double sum = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const double inner = draw(-kHalfWidth, kHalfWidth);
    const double middle = draw(-kHalfWidth, kHalfWidth);
    const double outer = draw(-kHalfWidth, kHalfWidth);
    sum += sagitta::square((inner - 2 * middle + outer) / sagitta::square(kChord / 2));
  }
  const Real variance = curvature_variance(kHalfWidth * kHalfWidth / 3, FittingConfig::kSagittaVarianceOfThreeHits, 0,
                                           1 / (kChord * kChord));
  EXPECT_NEAR(variance.v / (sum / kTrials), 1, 0.03);
}

Track fitted(const ExactHelix& helix, const Hits& hits) {
  StageRig rig(barrels(8, 0), hits);
  rig.job.work.accepted[rig.counters().tracks++] =
      rig.add_candidate({7, 6, 5, 4, 3, 2, 1, 0}, 20, 0, static_cast<float>(1.02 * helix.q_over_pt));
  rig.run<FitTracks>();
  return rig.job.work.tracks[0];
}

TEST(Fitting, ExactHitsGiveTheHelixBackWithoutABeamConstraint) {
  Draw draw;
  for (ExactHelix helix : draw.prompt_tracks(10)) {
    const double d0 = draw(-5, 5);
    helix.start = {-d0 * std::sin(helix.phi), d0 * std::cos(helix.phi), helix.start[2]};
    const Track track = fitted(helix, hits_of(barrels(8), {helix}));
    const std::array truth{d0, helix.phi, helix.q_over_pt, helix.start[2], std::asinh(helix.slope)};
    for (int i = 0; i < kParameters; ++i)
      EXPECT_NEAR(track.parameters[i], truth[i], 0.1 * std::sqrt(track.covariance[packed(i, i)])) << i;
    EXPECT_LT(track.chi2, 0.1);
    EXPECT_EQ(track.ndf, 11);
  }
}

TEST(Fitting, AnOutlierIsDropped) {
  const ExactHelix helix{0.5, 1, 0.5};
  Hits hits = hits_of(barrels(8), {helix});
  hits.z[2] += 2;
  const Track track = fitted(helix, hits);
  EXPECT_EQ(track.hit_count, 7);
  EXPECT_LT(track.chi2, 0.1);
}

}  // namespace
}  // namespace sagitta::tracking::single_lane
