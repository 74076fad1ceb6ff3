#include <gtest/gtest.h>

#include "tests/tracking/stage_rig.hpp"
#include "tracking/propagation/material_effects.hpp"
#include "tracking/propagation/navigation.hpp"

namespace sagitta::tracking::single_lane {
namespace {

using Change = std::array<double, kParameters>;

/// The change at the end of `path` that one at the start makes, from two exact helices.
Change carried(const ExactHelix& helix, double path, const Change& change) {
  const ExactHelix other{helix.q_over_pt + change[kQOverPt],
                         helix.phi + change[kPhi],
                         helix.slope + change[kSlope],
                         {helix.start[0] - change[kLoc0] * std::sin(helix.phi),
                          helix.start[1] + change[kLoc0] * std::cos(helix.phi), helix.start[2] + change[kLoc1]}};
  const Place end = helix.after(path);
  const double cosine = std::cos(helix.phi_after(path));
  const double sine = std::sin(helix.phi_after(path));
  const double other_path =
      other.path_to([&](const Place& at) { return (at[0] - end[0]) * cosine + (at[1] - end[1]) * sine; }).value();
  const Place at = other.after(other_path);
  return {(at[1] - end[1]) * cosine - (at[0] - end[0]) * sine, other.phi_after(other_path) - helix.phi_after(path),
          change[kQOverPt], at[2] - end[2], change[kSlope]};
}

/// A column of the Jacobian, by central differences.
Change derivative_by(int parameter, const ExactHelix& helix, double path) {
  constexpr double kStep = 1e-4;
  Change up{};
  Change down{};
  up[parameter] = kStep;
  down[parameter] = -kStep;
  up = carried(helix, path, up);
  down = carried(helix, path, down);
  for (int row = 0; row < kParameters; ++row) up[row] = (up[row] - down[row]) / (2 * kStep);
  return up;
}

TEST(Propagation, TheJacobianAgreesWithFiniteDifferences) {
  Draw draw;
  for (const ExactHelix& helix : draw.prompt_tracks(200, 3)) {
    const double path = draw(20, 400);
    const double k = helix.curvature();
    const double angle = k * path;
    const HelixJacobian<double> jacobian(k, kTestBend, helix.slope, path, std::sin(angle) / k,
                                         (1 - std::cos(angle)) / (k * k));
    for (int column = 0; column < kParameters; ++column) {
      double computed[kParameters]{};
      computed[column] = 1;
      jacobian.apply(computed);
      const Change expected = derivative_by(column, helix, path);
      for (int row = 0; row < kParameters; ++row) {
        const double series_error = row == kLoc1 && column == kQOverPt ? angle * angle / 4 : 0;
        ASSERT_NEAR(computed[row], expected[row], 1e-5 + std::abs(expected[row]) * (1e-6 + series_error))
            << row << " by " << column;
      }
    }
  }
}

TEST(Propagation, AStepMovesTheStateAndItsCovarianceAsTheHelixDoes) {
  Draw draw;
  for (const ExactHelix& helix : draw.prompt_tracks(100)) {
    const Change sigmas{0.1, 1e-3, 0.01, 0.2, 2e-3};
    TrackState state = state_of(helix);
    for (int i = 0; i < kParameters; ++i) state.cov(i, i) = static_cast<float>(sigmas[i] * sigmas[i]);
    const Arc arc = arc_to_cylinder(state, 300.0F * 300);
    transport(state, arc);
    ASSERT_LT(distance(state.at, helix.at_radius(300).value()), 1e-3);
    ASSERT_NEAR(state.sin_phi.v, std::sin(helix.phi_after(arc.length.v)), 1e-6);
    double expected[kParameters][kParameters]{};
    for (int by = 0; by < kParameters; ++by) {
      const Change column = derivative_by(by, helix, arc.length.v);
      for (int i = 0; i < kParameters * kParameters; ++i)
        expected[i / kParameters][i % kParameters] +=
            column[i / kParameters] * column[i % kParameters] * sagitta::square(sigmas[by]);
    }
    for (int row = 0; row < kParameters; ++row) {
      for (int column = 0; column <= row; ++column) {
        ASSERT_NEAR(state.cov(row, column).v, expected[row][column],
                    1e-3 * std::sqrt(expected[row][row] * expected[column][column]));
      }
    }
  }
}

TEST(Propagation, StepsThroughAFallingDipoleAgreeWithAFineIntegration) {
  const auto tesla_at = [](double along) { return 2 * std::exp(-sagitta::square((along - 300) / 250)); };
  BoxMap map{{3, 3, 71}, {-400, -400, -50}, {400, 400, 650}, {}};
  map.fill([&](const Triple& point) { return Triple{0, static_cast<float>(tesla_at(point[2])), 0}; });
  Detector detector = planes_behind_target(6);
  detector.field = Field(map);
  const Plan plan(detector, {.min_pt = 0.3F});
  for (const double q_over_pt : {-1.0, 0.2, 1.0}) {
    // In this field sin(phi) changes by the integral of the curvature over x.
    constexpr double kStep = 0.01;
    double sine = std::sin(0.1);
    Place end{600, 0, 0};
    for (int step = 0; step < 60'000; ++step) {
      const double turn = kTestBend / kTestTesla * tesla_at((step + 0.5) * kStep) * q_over_pt * kStep;
      const double path = kStep / std::sqrt(1 - sagitta::square(sine + turn / 2));
      end[1] += (sine + turn / 2) * path;
      sine += turn;
    }
    TrackState state = state_of({q_over_pt, 0.1, 0});
    ASSERT_TRUE(any(go_to_plane(state, plan.tables(), 600)));
    EXPECT_LT(distance(state.at, end), 0.05 * std::abs(q_over_pt));
    EXPECT_NEAR(state.sin_phi.v, sine, 1e-4);
  }
}

TEST(Propagation, TheNavigatorOffersTheLayersInOrderAndNoneThatAreFarOffThePath) {
  const Plan plan(barrels(8), {});
  const Tables& tables = plan.tables();
  const auto offered = [&]<Direction kDirection>(Navigator<kDirection> navigator, double slope) {
    const TrackState state = state_of({0.1, 0, slope, {150, 0, 150 * slope}});
    std::vector<int> layers;
    while (any(navigator.next(tables, state, 150, kLane))) layers.push_back(navigator.layer());
    return layers;
  };
  EXPECT_EQ(offered(Navigator<kOutwards>(tables, tables.passes[0], 2, kLane), 1), (std::vector{3, 4, 5, 6, 7}));
  EXPECT_EQ(offered(Navigator<kInwards>(tables, tables.passes[0], 2, kLane), 1), (std::vector{1, 0}));
  EXPECT_EQ(offered(Navigator<kOutwards>(tables, tables.passes[0], 2, kLane), 11), std::vector<int>{});
}

TEST(Propagation, ATrackBeyondALayersEndStaysWhereItWas) {
  const Plan plan(barrels(8), {});
  for (const double slope : {3.0, 4.0}) {  // the last layer ends at a slope of 3.75
    TrackState state = state_of({0.1, 0, slope});
    const Arrival arrival = go_to_layer(state, plan.tables(), Records(plan.tables().surfaces, 7), kOutwards, 5, kLane);
    EXPECT_EQ(any(arrival.lanes), slope < 3.75);
    EXPECT_NEAR(state.at.z.v, slope < 3.75 ? 400 * slope : 0, 0.1);
  }
}

TEST(Propagation, ScatteringFollowsHighlandForTheParticlesMass) {
  for (const float mass : {kPionMass, kProtonMass}) {
    const double momentum = 0.5 * std::sqrt(2.0);  // pT 0.5 GeV at a slope of 1
    const double beta = momentum / std::hypot(momentum, mass);
    const double path = 0.01 * std::sqrt(2.0);
    const double angle = 0.0136 / (beta * momentum) * std::sqrt(path) * (1 + 0.038 * std::log(path / (beta * beta)));
    EXPECT_NEAR(std::sqrt(scattering_variance({mass}, 1, 4, 0.01F).v), angle, 0.002 * angle);
  }
}

TEST(Propagation, EnergyIsLostOutwardsAndGivenBackInwards) {
  const Plan plan(barrels(4, 0.01F), {});
  const Records surface(plan.tables().surfaces, 1);
  for (const Direction direction : {kOutwards, kInwards}) {
    TrackState state = state_of({1, 0, 0, {100, 0, 0}});
    cross_material(state, {}, LayerCrossing(plan.tables(), state, surface), surface[&Surface::material], 1, direction,
                   kLane);
    EXPECT_NEAR(1 / state.q_over_pt.v, 1 - 0.4e-3 * static_cast<double>(direction), 0.02e-3);  // 0.94 mm of silicon
  }
}

}  // namespace
}  // namespace sagitta::tracking::single_lane
