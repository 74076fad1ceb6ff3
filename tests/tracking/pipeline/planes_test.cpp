// Soft tracks, the automaton, and detectors made of planes.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/event/units.hpp"
#include "io/csv/field_file.hpp"
#include "io/toml/detector_file.hpp"
#include "tests/support/files.hpp"
#include "tests/support/imperfections.hpp"
#include "tests/support/samples.hpp"
#include "tracking/backends/cpu/cpu_device.hpp"
#include "tracking/backends/cpu/stage_profile.hpp"

namespace sagitta::testing {
namespace {

using simulation::SimulationConfig;
using validation::Score;

struct Trial {
  Score score;
  std::vector<std::pair<Particle, Track>> matches;
  std::vector<Reconstruction> found;

  Trial(const Detector& detector, const Search& search, const SimulationConfig& config, validation::ScoreCuts cuts,
        int events = 3)
      : score(cuts) {
    const auto plan = plan_for(detector, search);
    cpu::CpuDevice device;
    for (int seed = 0; seed < events; ++seed) {
      const auto event = simulation::simulate(detector, config, seed);
      found.push_back(device.reconstruct(plan, event.hits.columns()));
      EXPECT_FALSE(found.back().saturated);
      for (const auto& [particle, track] : score.add(event.truth, validation::assignments_of(event.hits, found.back())))
        matches.emplace_back(event.truth.particles[particle - 1], found.back().tracks[track - 1]);
    }
  }
};

double half_width(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() * 841 / 1000] - values[values.size() * 159 / 1000]) / 2;
}

TEST(SoftTracks, AreFoundDownTo150MeVAndCostNoStiffOnes) {
  for (const char* name : {"trackml", "odd"}) {
    SCOPED_TRACE(name);
    const Detector detector = detector_named(name);
    const SimulationConfig config{
        .tracks = 2000, .collisions = 40, .min_pt = 0.15, .max_eta = 2.5, .hit_efficiency = 0.98, .noise = 0.1};
    const Trial soft(detector, {.min_pt = 0.15F}, config, {.min_pt = 0.15, .min_layers = 5}, 2);
    EXPECT_GE(soft.score.efficiency.value(), 0.96);
    EXPECT_LE(soft.score.fakes.value(), 0.01);
    EXPECT_GE(Trial(detector, {.min_pt = 0.15F}, config, {}, 2).score.efficiency.part,
              Trial(detector, {}, config, {}, 2).score.efficiency.part);
  }
}

TEST(Automaton, FindsTracksThatHaveNoThreeLayersInARow) {
  Detector detector = detector_named("toy");
  for (Layer& layer : detector.layers) layer.efficiency = 0.8F;
  auto event = simulation::simulate(detector, {.tracks = 200, .min_pt = 0.7, .max_eta = 1}, 1);
  event =
      thinned(event, [&](int layer, std::size_t hit) { return (layer + 1 + event.truth.hits[hit].particle) % 3 != 0; });
  const auto share_left_to_gap_pass = [&] {
    cpu::StageProfile profile;
    cpu::CpuDevice device;
    device.set_profile(&profile);
    const Reconstruction found = device.reconstruct(plan_for(detector, {.min_pt = 0.7F}), event.hits.columns());
    Score score({.min_pt = 1, .min_layers = 6});
    score.add(event.truth, validation::assignments_of(event.hits, found));
    EXPECT_GE(score.efficiency.value(), 0.97);
    return std::ranges::find(profile.rows(), "GapVote", &cpu::StageProfile::Row::stage)->items /
           static_cast<double>(event.hits.size());
  };
  EXPECT_LE(share_left_to_gap_pass(), 0.03);
  for (Layer& layer : detector.layers) layer.efficiency = 0.99F;
  EXPECT_GE(share_left_to_gap_pass(), 0.6) << "the transform alone should not find them";
}

constexpr SimulationConfig kCollision{.tracks = 1000, .collisions = 1, .min_pt = 0.15};
constexpr validation::ScoreCuts kLongTracks{.min_pt = 0.15, .min_layers = 6};

void expect_true_parameters(const Trial& trial) {
  std::vector<double> pulls[kParameters];
  std::vector<double> momentum_errors;
  for (const auto& [particle, track] : trial.matches) {
    const auto [px, py, pz] = particle.momentum;
    const double pt = std::hypot(px, py);
    const double phi = std::atan2(py, px);
    const auto [x, y, z] = particle.vertex;
    const double truth[] = {y * std::cos(phi) - x * std::sin(phi), phi, particle.charge / pt,
                            z - (x * std::cos(phi) + y * std::sin(phi)) * pz / pt, std::asinh(pz / pt)};
    for (int i = 0; i < kParameters; ++i)
      pulls[i].push_back(std::remainder(track.parameters[i] - truth[i], i == kPhi ? kTwoPi : INFINITY) /
                         std::sqrt(track.covariance[packed(i, i)]));
    if (std::hypot(pt, pz) > 1)
      momentum_errors.push_back(
          std::cosh(track.parameters[kEta]) / std::abs(track.parameters[kQOverPt]) / std::hypot(pt, pz) - 1);
  }
  EXPECT_LE(half_width(momentum_errors), 0.015);
  for (int i = 0; i < kParameters; ++i) EXPECT_NEAR(half_width(pulls[i]), 1, 0.15) << "parameter " << i;
}

TEST(FixedTarget, TracksAreFoundAmongGhostsAndFitted) {
  const Trial trial(detector_named("fixed-target"), {.min_pt = 0.05F}, kCollision, kLongTracks);
  EXPECT_GE(trial.score.efficiency.value(), 0.98);
  EXPECT_LE(trial.score.fakes.value(), 0.02);
  expect_true_parameters(trial);
  for (const Reconstruction& found : trial.found) {
    ASSERT_EQ(found.vertices.size(), 1);
    EXPECT_GE(found.vertices[0].tracks, 0.95 * static_cast<double>(found.tracks.size()));
    EXPECT_NEAR(found.vertices[0].position[2], 0, 0.5);
  }
}

TEST(FixedTarget, TheFieldMayPointAlongXAndTheTargetLieAnywhere) {
  std::string text(built_in_detector("fixed-target").toml);
  for (std::size_t at = 0; (at = text.find("[0, 15]")) != std::string::npos;) text.replace(at, 7, "[90, 75]");
  Detector detector = parse_detector({"turned", text});
  constexpr float kShift = -440;
  detector.beam.x = 2, detector.beam.y = -3, detector.beam.z = kShift;
  for (Layer& layer : detector.layers) layer.position += kShift;
  std::string map = "x,y,z,bx,by,bz\n";
  for (int x = -500; x <= 500; x += 50) {
    for (int y = -500; y <= 500; y += 500) {
      for (int step = 0; step <= 42; ++step) {
        const float z = 25 * static_cast<float>(step);
        const Triple field = detector.field.at({0, static_cast<float>(x), z});
        map += fmt::format("{},{},{},{},0,{}\n", x, y, z + kShift, -field[1], -field[2]);
      }
    }
  }
  const ScratchFolder folder;
  detector.set_field(read_field_map(folder.write("field.csv", map)));
  const Trial trial(detector, {.min_pt = 0.05F}, {.tracks = 300, .collisions = 1, .min_pt = 0.15},
                    {.min_pt = 0.15, .min_layers = 6, .max_radius = 10});
  EXPECT_GE(trial.score.efficiency.value(), 0.98);
  expect_true_parameters(trial);
  EXPECT_NEAR(trial.found[0].vertices.at(0).position[0], 2, 0.3);
  EXPECT_NEAR(trial.found[0].vertices.at(0).position[2], kShift, 0.5);
}

TEST(FixedTarget, TheFieldMayBeUniformOrOff) {
  for (const float tesla : {-0.7F, 0.0F}) {
    Detector detector = detector_named("fixed-target");
    detector.set_uniform_field(tesla);
    const Trial trial(detector, {.min_pt = 0.15F}, {.tracks = 200, .collisions = 1, .min_pt = 0.15}, kLongTracks);
    // Without a field the ghosts of two tracks in the same sensors make a line as good as theirs.
    EXPECT_GE(trial.score.efficiency.value(), tesla == 0 ? 0.92 : 0.97) << tesla;
    EXPECT_EQ(std::isnan(trial.found[0].tracks.at(0).parameters[kQOverPt]), tesla == 0);
    EXPECT_TRUE(std::isfinite(trial.found[0].tracks.at(0).covariance[packed(kEta, kPhi)]));
  }
}

TEST(FixedTarget, PlanesMayBeCoarseStaggeredOrOffTheAxis) {
  const auto planes = [](const char* z, const char* extent, double sigma_y = 0.02) {
    return fmt::format("[[plane]]\nz = [{}]\n{}\nresolution = {{ x = 0.02, y = {} }}\nmaterial = 0.003\n", z, extent,
                       sigma_y);
  };
  for (const std::string& layout :
       {planes("200, 300, 400, 500", "r = [10, 400]") + planes("600, 700, 800, 900", "r = [10, 400]", 10),
        planes("300, 400, 500, 600, 700", "x = [0, 300]\ny = [0, 300]") +
            planes("305, 405, 505, 605, 705", "x = [-300, 0]\ny = [0, 300]") +
            planes("310, 410, 510, 610, 710", "x = [0, 300]\ny = [-300, 0]") +
            planes("315, 415, 515, 615, 715", "x = [-300, 0]\ny = [-300, 0]"),
        planes("400, 450, 500, 550, 600, 650", "x = [100, 300]\ny = [10, 80]"),
        planes("5, 100, 200, 300, 400, 500", "r = [0, 100]")}) {
    const Detector detector = parse_detector({"mine", "[field]\ntesla = 1\n[target]\n" + layout});
    const Trial trial(detector, {.min_pt = 0.2F}, {.tracks = 1000, .collisions = 1, .min_pt = 0.3, .max_eta = 4},
                      {.min_pt = 0.3, .min_layers = 5});
    EXPECT_GE(trial.score.efficiency.whole, 30) << layout;
    EXPECT_GE(trial.score.efficiency.value(), 0.95) << layout;
    EXPECT_LE(trial.score.fakes.value(), 0.02) << layout;
  }
}

TEST(FixedTarget, AMagnetMayLieBetweenStationsWithoutField) {
  Detector detector = parse_detector({"mine", R"([field]
tesla = 0
[target]
[[plane]]
z = [70, 150, 270, 400, 1400, 1550, 1800, 1900]
x = [-800, 800]
y = [-800, 800]
resolution = { x = 0.02, y = 0.02 }
material = 0.004)"});
  BoxMap magnet{{2, 2, 81}, {-900, -900, 0}, {900, 900, 2000}, {}};
  magnet.fill(
      [](const Triple& at) { return Triple{0, std::clamp((350 - std::abs(at[2] - 900)) / 100, 0.0F, 1.0F), 0}; });
  detector.set_field(Field(magnet));
  const Trial trial(detector, {.min_pt = 0.2F}, {.tracks = 200, .collisions = 1, .min_pt = 0.3},
                    {.min_pt = 0.3, .min_layers = 8});
  EXPECT_GE(trial.score.efficiency.value(), 0.98);
  EXPECT_LE(trial.score.fakes.value(), 0.01);
  expect_true_parameters(trial);
  magnet.high[2] = 900;
  magnet.fill([](const Triple&) { return Triple{0, 1, 0}; });
  EXPECT_TRUE(has(message_of<SettingsError>([&] { detector.set_field(Field(magnet)); }), "ends in a strong field"));
}

TEST(FixedTarget, ATelescopeIsBehindAWideAndDistantTarget) {
  const Detector detector = parse_detector({"mine", R"([field]
tesla = 0
[target]
z = -5000
sigma_xy = 3
[[plane]]
z = [0, 150, 300, 450, 600, 750]
x = [-10, 10]
y = [-5, 5]
resolution = { x = 0.004, y = 0.004 }
material = 0.00075)"});
  std::vector<Particle> beam;
  beam.reserve(20);
  for (int place = 0; place < 20; ++place)
    beam.push_back({0, {0.5 * place - 5, 3 * std::sin(place), -100}, {1e-3 * std::cos(place), 1e-4, 5}, 1});
  const auto event = simulation::simulate_particles(detector, beam, 1);
  Score score({.min_pt = 0, .max_eta = 20, .min_layers = 6, .max_radius = 20});
  score.add(event.truth, validation::assignments_of(
                             event.hits, cpu::CpuDevice().reconstruct(plan_for(detector), event.hits.columns())));
  EXPECT_EQ(score.efficiency.part, beam.size());
}

TEST(FixedTarget, FieldsThatDoNotSuitTheDetectorAreRefused) {
  Detector target = detector_named("fixed-target");
  EXPECT_TRUE(has(message_of<SettingsError>([&] { detector_named("toy").set_field(target.field); }), "every azimuth"));
  EXPECT_TRUE(has(message_of<SettingsError>([&] { target.set_field(Field::solenoid(2, 1000, 500)); }), "across"));
  BoxMap quarter = target.field.box();
  quarter.low[0] = quarter.low[1] = 0;
  EXPECT_TRUE(has(message_of<SettingsError>([&] { target.set_field(Field(quarter)); }), "both sides"));
}

TEST(FixedTarget, KaonsAndLambdasGiveMassPeaks) {
  for (const bool is_kaon : {true, false}) {
    constexpr int kDecays = 20;
    constexpr int kEvents = 8;
    const Trial trial(detector_named("fixed-target"), {.min_pt = 0.05F, .displaced = true},
                      {.tracks = 300,
                       .collisions = 1,
                       .min_pt = 0.15,
                       .k0s = is_kaon ? kDecays : 0,
                       .lambdas = is_kaon ? 0 : kDecays},
                      {.min_pt = 0.05, .min_layers = 6, .min_radius = 1, .max_radius = 15}, kEvents);
    EXPECT_GE(trial.score.efficiency.value(), 0.93);
    std::vector<float> masses;
    for (const Reconstruction& found : trial.found) {
      for (const Vertex& vertex : found.vertices) {
        if (vertex.kind == Vertex::Kind::kDisplaced && vertex.tracks == 2)
          masses.push_back(is_kaon ? vertex.mass : vertex.lambda_mass);
      }
    }
    // The others decay too early, too late or out of the planes' reach.
    ASSERT_GE(masses.size(), kDecays * kEvents / 6);
    std::ranges::sort(masses);
    EXPECT_NEAR(masses[masses.size() / 2], is_kaon ? 0.4976 : 1.1157, 0.002);
  }
}

TEST(FixedTarget, PromptCollisionsSeldomHaveADisplacedVertex) {
  const Trial trial(detector_named("fixed-target"), {.min_pt = 0.05F, .displaced = true}, kCollision, kLongTracks, 10);
  std::size_t displaced = 0;
  for (const Reconstruction& found : trial.found) displaced += found.vertices.size() - 1;
  EXPECT_LE(displaced, 3);
}

TEST(HalfPlanes, TracksOfThreeHitsAreFoundForwardsAndBackwards) {
  const Trial trial(detector_named("half-planes"), {},
                    {.tracks = 400, .collisions = 7, .min_pt = 0.15, .hit_efficiency = 0.99, .noise = 0.02},
                    {.min_pt = 0, .max_eta = 9, .min_layers = 3}, 10);
  EXPECT_GE(trial.score.efficiency.value(), 0.99);
  EXPECT_LE(trial.score.fakes.value(), 0.005);
  for (const float heading : {1.0F, -1.0F}) {
    EXPECT_GE(std::ranges::count_if(trial.matches,
                                    [&](const auto& match) {
                                      return match.second.hit_count == 3 && match.second.parameters[kEta] * heading > 0;
                                    }),
              50);
  }
  for (const Reconstruction& found : trial.found) EXPECT_NEAR(static_cast<double>(found.vertices.size()), 7, 3);
}

}  // namespace
}  // namespace sagitta::testing
