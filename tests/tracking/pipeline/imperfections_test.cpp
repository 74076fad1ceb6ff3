// Dead sectors, noisy modules, repeated hits, dead material, tilted beams, curlers, and events of noise.
#include "tests/support/imperfections.hpp"

#include <fmt/core.h>

#include <bit>
#include <numbers>

#include "io/toml/detector_file.hpp"
#include "tests/support/files.hpp"
#include "tests/support/finding.hpp"
#include "tests/support/samples.hpp"
#include "tracking/backends/cpu/cpu_device.hpp"

namespace sagitta::testing {
namespace {

using simulation::Random;
using simulation::simulate;
using std::numbers::pi;
using validation::Score;

Detector barrels(std::string_view radii, std::string_view more = "") {
  return parse_detector({"mine", fmt::format("[field]\ntesla = 2\n[[barrel]]\nradius = [{}]\nz = [-900, 900]\n"
                                             "resolution = {{ rphi = 0.01, z = 0.02 }}\nmaterial = 0.008\n{}",
                                             radii, more)});
}

constexpr std::string_view kFive = "30, 55, 130, 250, 400";
constexpr std::string_view kNine = "30, 65, 110, 170, 250, 340, 450, 580, 720";

TEST(DeadRegions, AnyFourOfNineLayersMakeATrack) {
  const Detector detector = barrels(kNine);
  const auto plan = plan_for(detector);
  cpu::CpuDevice device;
  for (unsigned layers = 0; layers < 1U << 9; ++layers) {
    if (std::popcount(layers) != 4) continue;
    const auto event = thinned(simulate(detector, {.tracks = 10, .min_pt = 1.2, .max_eta = 0.7}, layers),
                               [&](int layer, std::size_t) { return (layers >> layer & 1) != 0; });
    const Score score = score_of(event, device.reconstruct(plan, event.hits.columns()));
    EXPECT_GE(score.efficiency.part, 9) << "layers " << fmt::format("{:09b}", layers);
    EXPECT_EQ(score.fakes.part + score.duplicates.part, 0);
  }
}

TEST(DeadRegions, ASectorCostsNoTracksInSparseOrBusyEvents) {
  const auto expect_found = [](std::string_view radii, std::initializer_list<int> dead) {
    const Detector detector = barrels(radii);
    for (const int tracks : {60, 1500}) {
      const auto event =
          with_dead_sector(simulate(detector, {.tracks = tracks, .max_eta = 0.8, .noise = 0.1}, 1), dead);
      const Score score = score_of(event, find(detector, event));
      EXPECT_GE(score.efficiency.value(), 0.98) << radii << " without " << *dead.begin() << ", " << tracks;
      EXPECT_LE(score.fakes.value() + score.duplicates.value(), 0.005);
    }
  };
  expect_found(kFive, {2});
  expect_found(kNine, {0, 1, 2});
  expect_found(kNine, {3, 4, 5});
  expect_found(kNine, {2, 5, 7});
}

TEST(DeadRegions, ATrackGoesOnBeyondThem) {
  const Detector detector = barrels(kNine);
  const auto event = with_dead_sector(simulate(detector, {.tracks = 300, .max_eta = 0.8}, 1), {4, 5, 6});
  EXPECT_GE(score_of(event, find(detector, event)).hit_efficiency.value(), 0.995);
}

TEST(NoisyModules, CostOnlyTheirOwnHits) {
  const Detector detector = barrels(kNine);
  Random random(1);
  for (const std::vector<int>& layers : {std::vector{0}, {4}, {8}, {0, 1}, {3, 4}}) {
    for (const auto& [hits, size] : {std::pair(600, 20.0), {20'000, 20.0}, {2000, 0.0}}) {
      auto event = simulate(detector, {.tracks = 200, .max_eta = 1}, 2);
      for (const int layer : layers)
        add_noise(event, detector.layers[layer], hits, size / detector.layers[layer].position, 2 * size, random);
      const Reconstruction found = find(detector, event);
      const Score score = score_of(event, found);
      SCOPED_TRACE(fmt::format("{} hits on layer {}", hits, layers.back()));
      EXPECT_EQ(score.efficiency.part, score.efficiency.whole);
      EXPECT_LE(score.fakes.part, 1);
      // A cell at the first layers is wide, and its true hits go with the noise.
      EXPECT_GE(score.hit_efficiency.value(), 0.985);
      EXPECT_FALSE(found.saturated);
    }
  }
}

TEST(NoisyModules, MayLieWhereNoTrackGoes) {
  const Detector detector = detector_named("trackml");
  auto event = simulate(detector, {.tracks = 100, .max_eta = 1}, 1);
  Random random(1);
  for (int hit = 0; hit < 5000; ++hit) {
    const double x = random.flat(80, 82);
    add_noise_hit(event, x, random.flat(1, 3), 1100);
  }
  const Reconstruction found = find(detector, event);
  EXPECT_GE(found.hits_noisy, 4000);
  EXPECT_EQ(found.tracks.size(), 100);
}

TEST(NoisyModules, AreNotTheCoreOfAJet) {
  const Detector detector = barrels(kNine);
  Random random(1);
  std::vector<Particle> jet(100);
  for (Particle& particle : jet) {
    const double q_over_pt = random.flat(-0.1, 0.1);
    const double phi = random.flat(1, 1.08);
    particle = simulation::make_particle(q_over_pt, phi, random.flat(0.1, 0.18));
  }
  const auto event = simulation::simulate_particles(detector, jet, 1);
  const Reconstruction found = find(detector, event);
  EXPECT_EQ(found.hits_noisy, 0);
  EXPECT_GE(found.track_hits.size(), 0.98 * static_cast<double>(event.hits.size()));
}

TEST(RepeatedHits, MakeNoSecondTrackInAnyDetector) {
  for (const DetectorText& file : built_in_detectors()) {
    const Detector detector = parse_detector(file);
    const auto clean = simulate(detector, {.tracks = 100}, 1);
    const auto tracks = static_cast<double>(find(detector, clean).tracks.size());
    for (const std::size_t one_in : {1, 3, 100}) {
      auto event = clean;
      repeat_hits(event, one_in);
      const Reconstruction found = find(detector, event);
      EXPECT_NEAR(static_cast<double>(found.tracks.size()), tracks, 1) << file.name << ", one in " << one_in;
      EXPECT_FALSE(found.saturated);
    }
  }
}

TEST(DeadMaterial, CountsBetweenAnyTwoHits) {
  for (const int radius : {45, 200, 500, 650}) {
    const Detector detector =
        barrels(kNine, fmt::format("[[barrel]]\nradius = {}\nz = [-900, 900]\nmaterial = 0.1\nefficiency = 0", radius));
    const auto event = simulate(detector, {.tracks = 500, .max_eta = 0.8}, 1);
    const Reconstruction found = find(detector, event);
    double chi2 = 0;
    double ndf = 0;
    for (const Track& track : found.tracks) chi2 += track.chi2, ndf += track.ndf;
    EXPECT_NEAR(chi2 / ndf, 1, 0.06) << radius;
    EXPECT_GE(score_of(event, found).hit_efficiency.value(), 0.995) << radius;
  }
}

TEST(DeadMaterial, ScattersMoreThanInProportionToALongPath) {
  // At an eta of 3 the path is ten times the thickness, which raises Highland's logarithm by a tenth.
  const Detector detector =
      parse_detector({"mine",
                      "[field]\ntesla = 2\n[beam]\nsigma_z = 1\n[[barrel]]\nradius = [20, 40, 60, 80, 100, 120]\n"
                      "z = [-2000, 2000]\nresolution = { rphi = 0.001, z = 0.001 }\nmaterial = 0.005"});
  std::vector<Particle> particles;
  particles.reserve(600);
  for (int place = 0; place < 600; ++place)
    particles.push_back(simulation::make_particle(0.9, place * 2 * pi / 600, 3));
  double chi2 = 0;
  double ndf = 0;
  for (const Track& track : find(detector, simulation::simulate_particles(detector, particles, 1)).tracks)
    chi2 += track.chi2, ndf += track.ndf;
  EXPECT_GT(ndf, 4000);
  EXPECT_NEAR(chi2 / ndf, 1, 0.08);
}

/// The efficiency for 40 particles of 4 GeV in six planes, which follow a beam with these slopes.
double telescope_efficiency(double slope_x, double slope_y, float min_pt) {
  std::string text = fmt::format("[field]\ntesla = 0\n[target]\nx = {}\ny = {}\nz = -8000\nsigma_xy = 4\n",
                                 -8000 * slope_x, -8000 * slope_y);
  for (int z = 0; z < 720; z += 120) {
    text += fmt::format("[[plane]]\nz = {}\nx = [{}, {}]\ny = [{}, {}]\n", z, slope_x * z - 10, slope_x * z + 10,
                        slope_y * z - 10, slope_y * z + 10);
    text += "resolution = { x = 0.005, y = 0.005 }\nmaterial = 0.001\n";
  }
  const Detector detector = parse_detector({"mine", text});
  Random random(1);
  std::vector<Particle> beam(40);
  for (Particle& particle : beam) {
    particle = {0,
                {random.flat(-5, 5), random.flat(-5, 5), -1},
                {4 * (slope_x + random.gauss(2e-4)), 4 * (slope_y + random.gauss(2e-4)), 4},
                1};
  }
  const auto event = simulation::simulate_particles(detector, beam, 1);
  const Score score = score_of(event, find(detector, event, {.min_pt = min_pt}),
                               {.min_pt = 0, .max_eta = 20, .min_layers = 6, .max_radius = 20});
  EXPECT_EQ(score.efficiency.whole, beam.size());
  return score.efficiency.value();
}

TEST(Telescope, ItsBeamMayBeTilted) {
  EXPECT_EQ(telescope_efficiency(0.004, 0, 4), 1);
  EXPECT_EQ(telescope_efficiency(-0.01, 0.04, 4), 1);
}

TEST(Telescope, ALowMinPtCostsNoTracks) {
  for (const float min_pt : {1.0F, 0.2F, 0.05F}) EXPECT_EQ(telescope_efficiency(0, 0, min_pt), 1) << min_pt;
}

TEST(FixedTarget, GhostsThatOutnumberHitsFifteenTimesLeaveMostTracks) {
  const Detector detector = detector_named("fixed-target");
  const auto event = simulate(detector, {.tracks = 3000, .collisions = 1, .min_pt = 0.15}, 1);
  const Score score = score_of(event, find(detector, event, {.min_pt = 0.05F}), {.min_pt = 0.15, .min_layers = 6});
  EXPECT_GE(score.efficiency.value(), 0.88);
  EXPECT_LE(score.fakes.value(), 0.1);
}

/// Takes a pion round and round in 2 T in short steps, and adds a hit wherever it crosses a barrel either way.
void add_curler(SimulatedEvent& event, const Detector& detector, double q_over_pt, double phi, double slope, double z,
                Random& random) {
  constexpr double kStep = 0.5;  // mm
  const std::int64_t id = std::ssize(event.truth.particles) + 1;
  event.truth.particles.push_back(simulation::make_particle(q_over_pt, phi, std::asinh(slope), {0, 0, z}));
  event.truth.particles.back().id = id;
  double x = 0;
  double y = 0;
  for (int step = 0; step * kStep < 4000 && std::abs(z) < 880; ++step) {
    const double turn = -0.5996e-3 * q_over_pt * kStep;
    const double before = std::hypot(x, y);
    const double dx = kStep * std::cos(phi + turn / 2);
    const double dy = kStep * std::sin(phi + turn / 2);
    x += dx, y += dy, z += kStep * slope, phi += turn;
    const double after = std::hypot(x, y);
    for (int layer = 0; layer < std::ssize(detector.layers); ++layer) {
      const double back = (after - detector.layers[layer].position) / (after - before);
      if (!(back >= 0 && back < 1)) continue;
      add_noise_hit(event, x - back * dx + random.gauss(0.01), y - back * dy + random.gauss(0.01),
                    z - back * kStep * slope + random.gauss(0.02));
      event.truth.hits.back().particle = id;
      const double depth = detector.layers[layer].material * kStep / std::max(std::abs(after - before), 0.1 * kStep);
      const double angle = 0.0136 * std::sqrt(depth) * std::abs(q_over_pt);
      phi += random.gauss(angle);
      slope += random.gauss(angle);
      q_over_pt *= 1 + 0.06 * depth * std::abs(q_over_pt);
    }
  }
}

TEST(Curlers, AreOneTrackEachWithTheirOwnCharge) {
  const Detector detector = barrels(kNine);
  const auto plan = plan_for(detector, {.min_pt = 0.12F, .displaced = true});
  Random random(1);
  Score score({.min_pt = 0, .min_layers = 0});
  int right_charges = 0;
  std::size_t displaced_vertices = 0;
  for (int count = 0; count < 10; ++count) {
    SimulatedEvent event;
    for (int particle = 0; particle < 10; ++particle) {
      const double q_over_pt = (particle % 2 == 0 ? 1 : -1) / random.flat(0.14, 0.2);
      const double phi = random.flat(-pi, pi);
      add_curler(event, detector, q_over_pt, phi, random.flat(-0.25, 0.25), 5.0 * count, random);
    }
    const Reconstruction found = cpu::CpuDevice().reconstruct(plan, event.hits.columns());
    for (const auto& [track, verdict] :
         score.judge(event.truth, validation::assignments_of(event.hits, found)).tracks) {
      const bool is_positive = found.tracks[track - 1].parameters[kQOverPt] > 0;
      right_charges += is_positive == (event.truth.particles[verdict.particle - 1].charge > 0) ? 1 : 0;
    }
    displaced_vertices += std::ranges::count(found.vertices, Vertex::Kind::kDisplaced, &Vertex::kind);
  }
  EXPECT_NEAR(static_cast<double>(score.fakes.whole), 100, 4) << "tracks";
  EXPECT_GE(right_charges, 95);
  EXPECT_LE(displaced_vertices, 1);
}

TEST(Curlers, AreNotSeenAmongSoftTracksThatLeave) {
  const Detector detector = barrels(kNine);
  const auto event = simulate(detector, {.tracks = 2000, .collisions = 40, .fixed_pt = 0.2}, 1);
  const Score score = score_of(event, find(detector, event, {.min_pt = 0.18F}), {.min_pt = 0.1, .min_layers = 6});
  EXPECT_GE(score.efficiency.value(), 0.98);
}

TEST(PureNoise, GivesNoTracksOrIsMarkedOrFails) {
  Random random(1);
  int marked = 0;
  for (const char* name : {"toy", "toy-2d"}) {
    const Detector detector = detector_named(name);
    for (const auto& [hits, turn, length] : {std::tuple(200, 2 * pi, 1500.0),
                                             {800, 2 * pi, 1500.0},
                                             {100, 1.0, 1500.0},
                                             {300, 0.02, 1500.0},
                                             {2000, 0.3, 100.0},
                                             {5000, 0.05, 1500.0}}) {
      SimulatedEvent event;
      for (const Layer& layer : detector.layers) add_noise(event, layer, hits, turn, length, random);
      const HitColumns columns = event.hits.columns();
      const Outcome outcome = cpu::CpuDevice().reconstruct(plan_for(detector), std::span(&columns, 1)).front();
      const auto* found = std::get_if<Reconstruction>(&outcome);
      EXPECT_TRUE(found == nullptr || found->saturated || found->tracks.size() < 5)
          << name << ": " << found->tracks.size() << " tracks from " << hits << " hits a layer within " << turn;
      marked += found != nullptr && found->saturated ? 1 : 0;
    }
  }
  EXPECT_GE(marked, 4);
}

TEST(PureNoise, ThatIsTooDenseToSearchFailsTheEvent) {
  const Detector detector = barrels(kNine);
  Random random(1);
  SimulatedEvent event;
  for (const Layer& layer : detector.layers) add_noise(event, layer, 10'000, 0.05, 600, random);
  EXPECT_TRUE(has(message_of<EventError>([&] { find(detector, event); }), "gave up"));
}

TEST(PureNoise, IsNotSeenInRealEvents) {
  for (const Sample& sample : standard_samples())
    EXPECT_FALSE(find(detector_named(sample.detector), sample.simulate(5), sample.search).saturated) << sample.name;
  const Detector four = barrels("30, 70, 115, 170");
  EXPECT_FALSE(find(four, simulate(four, {.tracks = 6000, .collisions = 200, .min_pt = 0.15}, 1)).saturated);
}

}  // namespace
}  // namespace sagitta::testing
