#include <gtest/gtest.h>

#include <numbers>

#include "io/toml/detector_file.hpp"
#include "tests/support/files.hpp"
#include "tests/support/finding.hpp"
#include "tests/support/module_detectors.hpp"
#include "tests/validation/runs.hpp"

namespace sagitta::testing {
namespace {

constexpr simulation::SimulationConfig kOnModules{.tracks = 800, .max_eta = 2};

Reconstruction find_bound(const Detector& detector, const Hits& hits) {
  return cpu::CpuDevice().reconstruct(plan_for(detector), HitBinder(detector).bind(std::make_shared<const Hits>(hits)));
}

/// The root mean square of `pull(track, particle)`.
template <class Pull>
double pull_width(const SimulatedEvent& event, const Reconstruction& found, Pull pull) {
  const auto matches = validation::Score().add(event.truth, validation::assignments_of(event.hits, found));
  double sum = 0;
  for (const auto& [particle, track] : matches)
    sum += std::pow(pull(found.tracks[track - 1], event.truth.particles[particle - 1]), 2);
  return std::sqrt(sum / static_cast<double>(matches.size()));
}

double pull_of(const Track& track, const Particle& particle, int parameter) {
  const auto& [x, y, z] = particle.vertex;
  const auto& [px, py, pz] = particle.momentum;
  const double pt = std::hypot(px, py);
  const std::array truth{(y * px - x * py) / pt, std::atan2(py, px), particle.charge / pt,
                         z - (x * px + y * py) * pz / (pt * pt), std::asinh(pz / pt)};
  return std::remainder(track.parameters[parameter] - truth[parameter], 2 * std::numbers::pi) /
         std::sqrt(track.covariance[packed(parameter, parameter)]);
}

TEST(Modules, TracksAreFoundWithUnitPullsOnTiltedInclinedAndStripModules) {
  for (const auto& [name, least] : {std::pair("staves", 0.995), {"inclined", 0.995}, {"stereo", 0.97}}) {
    SCOPED_TRACE(name);
    const Detector detector = detector_named(name);
    const auto event = simulation::simulate(detector, kOnModules, 3);
    const Reconstruction found = find_bound(detector, event.hits);
    const validation::Score score = score_of(event, found);
    EXPECT_GE(score.efficiency.value(), least);
    EXPECT_LE(score.fakes.value(), 0.005);
    for (int parameter = 0; parameter < kParameters; ++parameter) {
      const auto pull = [&](const Track& track, const Particle& own) { return pull_of(track, own, parameter); };
      EXPECT_NEAR(pull_width(event, found, pull), 1, 0.12) << parameter;
    }
  }
}

TEST(Modules, StereoPairsAloneSeedTracks) {
  const Detector strips = detector_named("strips");
  const auto event = simulation::simulate(strips, {.tracks = 200}, 1);
  EXPECT_GE(score_of(event, find_bound(strips, event.hits)).efficiency.value(), 0.9);
}

TEST(Modules, ATelescopeOfTurnedPolygonsFindsItsTracks) {
  const Detector telescope = detector_named("telescope");
  const auto event = simulation::simulate(telescope, {.tracks = 40}, 1);
  EXPECT_GE(score_of(event, find_bound(telescope, event.hits)).efficiency.value(), 0.95);
}

TEST(Modules, AHitsPositionTellsItsModuleAsItsIdDoes) {
  const Detector detector = detector_named("inclined");
  const auto event = simulation::simulate(detector, kOnModules, 4);
  ASSERT_FALSE(event.hits.geometry_id.empty());
  EXPECT_TRUE(identical(find(detector, event), find_bound(detector, event.hits)));
}

TEST(Modules, EachHitCountsWithItsOwnVariance) {
  const Detector detector = detector_named("staves");
  Hits hits = simulation::simulate_particles(detector, {simulation::make_particle(0.001, 1, 0.2)}, 1).hits;
  const auto variance_of = [&](int parameter) {
    return find_bound(detector, hits).tracks.at(0).covariance[packed(parameter, parameter)];
  };
  hits.var_local0 = hits.var_local1 = std::vector(hits.size(), 0.02F * 0.02F);
  const float d0 = variance_of(kD0);
  const float z0 = variance_of(kZ0);
  std::ranges::fill(hits.var_local1, 0.06F * 0.06F);
  EXPECT_NEAR(variance_of(kD0) / d0, 1, 0.02);
  EXPECT_NEAR(variance_of(kZ0) / z0, 9, 0.3);
}

TEST(Modules, DeadModulesAreNoHolesAndSoCostNoTrack) {
  const auto in_inner_half = [](int layer, double phi) { return layer <= 3 && phi < std::numbers::pi; };
  const Detector known = parse_detector({"dead", module_detector_text("staves", in_inner_half).value_or("")});
  const auto event = simulation::simulate(known, {.tracks = 2000, .max_eta = 1, .noise = 1}, 1);
  const auto efficiency_with = [&](const Detector& detector) {
    return score_of(event, find_bound(detector, event.hits)).efficiency.value();
  };
  EXPECT_GE(efficiency_with(known), 0.99);
  EXPECT_LT(efficiency_with(detector_named("staves")), efficiency_with(known));
}

TEST(Modules, CellsGiveTheTracksOfTheirHits) {
  const Detector detector = detector_named("staves");
  const auto event = simulation::simulate(detector, {.tracks = 500, .with_cells = true}, 1);
  const Reconstruction from_cells = find_bound(detector, event.cells);
  const Reconstruction from_hits = find_bound(detector, event.hits);
  ASSERT_EQ(from_cells.tracks.size(), from_hits.tracks.size());
  EXPECT_NEAR(from_cells.track_hits.size(), from_hits.track_hits.size(), 0.01 * from_hits.track_hits.size());
}

TEST(Velo, TracksOfLateCollisionsKeepTheirDirection) {
  const Detector velo = detector_named("velo");
  for (const double z : {-150.0, 0.0, 184.0}) {
    for (const double eta : {-2.5, 1.8, 2.8, 4.0}) {
      const auto event = simulation::simulate_particles(velo, {simulation::make_particle(1, 2.9, eta, {0, 0, z})}, 1);
      if (event.hits.size() < 3) continue;
      const Reconstruction found = find(velo, event, {.min_pt = 0.2F});
      ASSERT_EQ(found.tracks.size(), 1) << z << ' ' << eta;
      EXPECT_NEAR(found.tracks[0].parameters[kEta], eta, 0.05) << z;
    }
  }
}

/// The few tracks whose times suggest a wrong mass count as three standard deviations.
double time_pull(const Track& track, const Particle& particle) {
  return std::clamp((track.time - particle.time) / track.sigma_time, -3.0, 3.0);
}

TEST(Time, TracksGetTheirCollisionsTimeWithUnitPulls) {
  Detector detector = detector_named("timed");
  for (const bool in_all_layers : {true, false}) {
    for (Layer& layer : detector.layers) {
      if (!in_all_layers && layer.number != 6 && layer.number != 7) layer.sigma_time = 0;
    }
    const auto event = simulation::simulate(detector, {.tracks = 800, .collisions = 40, .max_eta = 1}, 1);
    const Reconstruction found = find_bound(detector, event.hits);
    ASSERT_TRUE(found.has_times);
    EXPECT_GE(score_of(event, found).efficiency.value(), 0.995);
    EXPECT_NEAR(pull_width(event, found, time_pull), 1, 0.15) << in_all_layers;
    EXPECT_NEAR(found.tracks[0].sigma_time, in_all_layers ? 0.011 : 0.02, 0.005);
  }
}

TEST(Time, AHitOfAnotherTimeIsNotTaken) {
  const Detector detector = detector_named("timed");
  auto event = simulation::simulate_particles(detector, {simulation::make_particle(0.2, 1, 0.2)}, 1);
  const auto moved = std::ranges::find(event.truth.hits, 3, &TrueHit::layer) - event.truth.hits.begin();
  ASSERT_EQ(std::ranges::count(find_bound(detector, event.hits).track_hits, moved), 1);
  event.hits.time[moved] += 0.5F;
  const Reconstruction found = find_bound(detector, event.hits);
  ASSERT_EQ(found.tracks.size(), 1);
  EXPECT_EQ(std::ranges::count(found.track_hits, moved), 0);
}

TEST(Time, TimesInAnotherUnitFailTheCheck) {
  const Detector detector = detector_named("timed");
  const auto complaint_with = [&](float factor) {
    Events events = simulated(detector, {.tracks = 100, .collisions = 10, .min_pt = 0.5}, 1);
    for (float& time : events[0].time) time = factor * (time + 5);
    return complaint(detector, events);
  };
  EXPECT_EQ(complaint_with(1), "");
  for (const float factor : {1000.0F, 300.0F, 1e-9F, 0.0F})
    EXPECT_TRUE(has(complaint_with(factor), "Give times in ns"));
}

TEST(Time, HitsWithoutTimesGiveTheTracksOfADetectorWithoutThem) {
  const Detector staves = detector_named("staves");
  const Hits hits = simulation::simulate(staves, {.tracks = 200}, 1).hits;
  EXPECT_TRUE(identical(find_bound(detector_named("timed"), hits), find_bound(staves, hits)));
}

}  // namespace
}  // namespace sagitta::testing
