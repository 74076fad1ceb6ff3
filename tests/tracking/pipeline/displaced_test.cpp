#include <algorithm>
#include <cmath>

#include "io/toml/menu_file.hpp"
#include "tests/support/files.hpp"
#include "tests/support/finding.hpp"
#include "tests/support/samples.hpp"
#include "tracking/backends/cpu/cpu_device.hpp"
#include "tracking/trigger/trigger.hpp"

namespace sagitta::testing {
namespace {

using simulation::make_particle;

Reconstruction find_displaced(const Detector& detector, const Hits& hits, const Search& search = {.displaced = true}) {
  return find(detector, hits, search);
}

TEST(Displaced, LoneTracksAreFoundInEachDetectorAndPromptTracksStay) {
  for (const auto& [name, least] : {std::pair("toy", 0.98), {"trackml", 0.95}, {"odd", 0.85}, {"toy-2d", 0.85}}) {
    const Detector detector = detector_named(name);
    const auto event = simulation::simulate(
        detector, {.tracks = detector.measures_z ? 1000 : 100, .lone_tracks = detector.measures_z ? 200 : 40}, 1);
    const Reconstruction found = find_displaced(detector, event.hits);
    const auto lone_tracks = score_of(event, found, {.min_layers = 6, .min_radius = 5, .max_radius = 300});
    EXPECT_GE(lone_tracks.efficiency.value(), least) << name;
    EXPECT_LE(lone_tracks.fakes.value(), 0.02) << name;
    EXPECT_GE(score_of(event, found, {}).efficiency.part,
              score_of(event, find(detector, event.hits), {}).efficiency.part)
        << name;
  }
}

TEST(Displaced, ReachIsASetting) {
  const Detector toy = detector_named("toy");
  const Hits hits = simulation::simulate_particles(toy, {make_particle(0.1, 0.6, 0.2, {320, 0, 600})}, 1).hits;
  EXPECT_EQ(find_displaced(toy, hits).tracks.size(), 0);
  EXPECT_EQ(
      find_displaced(toy, hits, {.displaced = true, .displaced_radius = 400, .displaced_impact = 200}).tracks.size(),
      1);
}

TEST(Displaced, TrackKeepsTheHitsThatAPromptOneHasToo) {
  const Detector toy = detector_named("toy");
  // They cross in the fifth layer, where the two hits are one.
  auto event = simulation::simulate_particles(
      toy,
      {make_particle(1e-6, 0, 0), make_particle(1e-6, -0.1, 0, {565 - 400 * std::cos(0.1), 400 * std::sin(0.1), 0})},
      1);
  Hits merged;
  for (std::size_t hit = 0; hit < event.hits.size(); ++hit) {
    const auto& truth = event.truth.hits[hit];
    if (truth.particle != 2 || truth.layer != 5)
      merged.add(truth.hit_id, event.hits.x[hit], event.hits.y[hit], event.hits.z[hit]);
  }
  const Reconstruction found = find_displaced(toy, merged);
  ASSERT_EQ(found.tracks.size(), 2);
  EXPECT_EQ(found.track_hits.size(), 19);
}

TEST(Vertices, DisplacedOnesHaveRightErrorsAndTheirTracks) {
  const Detector detector = detector_named("trackml");
  std::vector<double> pulls;
  for (int seed = 0; seed < 100; ++seed) {
    const auto event = simulation::simulate(detector, {.tracks = 20, .collisions = 1, .displaced_jets = 1}, seed);
    const Reconstruction found = find_displaced(detector, event.hits);
    if (found.vertices.empty() || found.vertices.back().kind != Vertex::Kind::kDisplaced) continue;
    const Vertex& vertex = found.vertices.back();
    EXPECT_EQ(std::ranges::count(found.tracks, std::ssize(found.vertices), &Track::vertex), vertex.tracks);
    for (int axis = 0; axis < 3; ++axis) {
      pulls.push_back(std::abs(vertex.position[axis] - event.truth.particles.back().vertex[axis]) /
                      std::sqrt(vertex.covariance[packed(axis, axis)]));
    }
  }
  ASSERT_GE(pulls.size(), 3 * 97);
  std::ranges::sort(pulls);
  EXPECT_NEAR(pulls[pulls.size() * 68 / 100], 1, 0.2);
}

TEST(Vertices, ThoseInALayerAreMarked) {
  const Detector detector = detector_named("trackml");
  for (const auto& [radius, in_material] : {std::pair(72.5, 1), {50.0, 0}}) {
    const Vector3 at{radius, 0, 10};
    const auto event = simulation::simulate_particles(
        detector,
        {make_particle(0.3, 0.3, 0, at), make_particle(-0.3, -0.3, 0.3, at), make_particle(0.2, 0.1, 0.5, at)}, 1);
    const Reconstruction found = find_displaced(detector, event.hits);
    ASSERT_EQ(found.vertices.size(), 1);
    EXPECT_EQ(found.vertices[0].in_material, in_material);
    EXPECT_NEAR(found.vertices[0].flight, radius, 0.5);
  }
}

TEST(Vertices, ThousandTracksFromOnePointMakeOneVertex) {
  Detector moved = detector_named("trackml");
  moved.beam.x = 5;
  const Hits hits = simulation::simulate(moved, {.tracks = 1000, .collisions = 1}, 1).hits;
  const Reconstruction found = find_displaced(detector_named("trackml"), hits);
  ASSERT_FALSE(found.vertices.empty());
  EXPECT_GE(std::ranges::max(found.vertices, {}, &Vertex::tracks).tracks, 900);
}

TEST(Vertices, KaonMassPeakIsInPlace) {
  for (const char* detector : {"toy", "trackml"}) {
    const auto masses = kaon_masses(detector, 30);
    ASSERT_GE(masses.size(), 100) << detector;
    EXPECT_NEAR(masses[masses.size() / 2], 0.4976, 0.002) << detector;
  }
}

TEST(Vertices, CollisionsAreFoundOnAShiftedBeam) {
  Detector detector = detector_named("trackml");
  detector.beam.x = 2;
  const auto event = simulation::simulate(detector, {.tracks = 400, .collisions = 10, .max_eta = 3}, 3);
  const Reconstruction found = find(detector, event.hits);
  EXPECT_NEAR(found.vertices.size(), 10, 1);
  for (const Particle& particle : event.truth.particles) {
    EXPECT_TRUE(std::ranges::any_of(
        found.vertices, [&](const Vertex& vertex) { return std::abs(vertex.position[2] - particle.vertex[2]) < 0.1; }));
  }
  EXPECT_TRUE(std::ranges::is_sorted(found.vertices, std::greater{}, &Vertex::sum_pt2));
}

TEST(Trigger, DisplacedVertexLineTellsAJetFromNone) {
  EXPECT_GE(displaced_vertex_acceptance(1, 100).value(), 0.95);
  EXPECT_EQ(displaced_vertex_acceptance(0, 100).part, 0);
}

TEST(Trigger, EachDefaultLineFiresOnItsSignature) {
  const Detector detector = detector_named("trackml");
  const Search search{.displaced = true, .menu = parse_menu("default", default_menu_text())};
  const auto fired_by = [&](const SimulatedEvent& event) { return find_displaced(detector, event.hits, search).fired; };
  EXPECT_EQ(fired_by(simulation::simulate(detector, {.tracks = 20, .collisions = 1}, 1)) & 0b0111, 0);
  EXPECT_EQ(fired_by(simulation::simulate(detector, {.tracks = 0, .displaced_jets = 5}, 1)) & 0b0111, 0b0011);
  EXPECT_EQ(fired_by(simulation::simulate(detector, {.tracks = 150, .collisions = 1}, 1)) & 0b0111, 0b0100);
  EXPECT_EQ(
      fired_by(simulation::simulate_particles(detector, {make_particle(0.01, 1, 0), make_particle(0.05, 2, 0)}, 1)),
      0b1000);
  EXPECT_EQ(
      fired_by(simulation::simulate_particles(detector, {make_particle(0.01, 1, 0), make_particle(0.05, 1.1, 0)}, 1)),
      0);
}

TEST(Trigger, CutsOnMomentumUseWhatIsKnownOfIt) {
  const Menu menu = parse_menu("m", R"(line = [
    { name = 'stiff', object = 'track', min_pt = 40 },
    { name = 'isolated', object = 'track', min_pt = 5, max_activity = 0.5 },
    { name = 'hard', object = 'displaced_vertex', min_pt = 40 },
    { name = 'heavy', object = 'displaced_vertex', min_mass = 2 }])");
  const auto fired_with = [&](float error) {
    Reconstruction found;
    for (const auto& [q_over_pt, sigma] : {std::pair(0.02F, error), {0.1F, 0.001F}}) {
      Track& track = found.tracks.emplace_back(Track{.vertex = 1});
      track.parameters[kQOverPt] = q_over_pt;
      track.covariance[packed(kQOverPt, kQOverPt)] = sigma * sigma;
    }
    found.vertices.push_back({.kind = Vertex::Kind::kDisplaced, .tracks = 2, .pt = 60, .mass = 3});
    return tracking::decide(menu, detector_named("trackml"), {}, found);
  };
  EXPECT_EQ(fired_with(0.001F), 0b1111);
  // A track that may be of 1 GeV passes no cut, and spoils no other's isolation.
  EXPECT_EQ(fired_with(0.4F), 0b0010);
}

TEST(Trigger, PrescaleKeepsItsShareWhateverTheOrderOfHits) {
  const Detector toy = detector_named("toy");
  const auto plan = plan_for(toy, {.menu = parse_menu("m", "[[line]]\nname = 'any'\nobject = 'track'\nprescale = 4")});
  cpu::CpuDevice device;
  int fired = 0;
  for (int seed = 0; seed < 800; ++seed) {
    Hits hits = simulation::simulate(toy, {.tracks = 2}, seed).hits;
    const FiredLines decision = device.reconstruct(plan, hits.columns()).fired;
    for (auto* column : {&hits.x, &hits.y, &hits.z}) std::ranges::reverse(*column);
    EXPECT_EQ(device.reconstruct(plan, hits.columns()).fired, decision);
    fired += static_cast<int>(decision);
  }
  EXPECT_NEAR(fired, 200, 40);
}

TEST(Trigger, MenuErrorsNameTheCause) {
  const auto error_in = [](const std::string& text) {
    return message_of<SettingsError>([&] { parse_menu("m.toml", "[[line]]\n" + text); });
  };
  EXPECT_TRUE(has(error_in("name = '=cmd()'\nobject = 'track'"), "m.toml:2: 'name' must start with a letter"));
  EXPECT_TRUE(has(error_in("name = 'a'\nobject = 'track'\nmin_mass = 1"), "'min_mass' is not known"));
  EXPECT_TRUE(has(error_in("name = 'a'\nobject = 'jet'"), "must be \"track\""));
  EXPECT_TRUE(has(error_in("name = 'a'\nobject = 'track'\n[[line]]\nname = 'a'\nobject = 'track'"), "another line"));
}

}  // namespace
}  // namespace sagitta::testing
