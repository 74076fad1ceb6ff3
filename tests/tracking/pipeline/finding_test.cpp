#include <algorithm>
#include <cmath>
#include <numbers>

#include "simulation/particle_transport.hpp"
#include "tests/support/files.hpp"
#include "tests/support/finding.hpp"
#include "tests/support/samples.hpp"
#include "tracking/backends/cpu/cpu_device.hpp"

namespace sagitta::testing {
namespace {

using simulation::make_particle;
using std::numbers::pi;

validation::Score score_in(const Detector& detector, const SimulatedEvent& event, const Search& search = {},
                           int min_layers = 7) {
  validation::Score score({.min_pt = search.min_pt, .min_layers = min_layers, .max_radius = 5});
  score.add(event.truth, validation::assignments_of(event.hits, find(detector, event.hits, search)));
  return score;
}

void expect_all_found(const Detector& detector, const std::vector<Particle>& particles, const Search& search = {},
                      int min_layers = 7) {
  const auto score = score_in(detector, simulation::simulate_particles(detector, particles, 1), search, min_layers);
  EXPECT_EQ(score.efficiency.part, particles.size()) << detector.name;
  EXPECT_EQ(score.fakes.whole, particles.size()) << detector.name;
}

class EachDetector : public ::testing::TestWithParam<const char*> {
 protected:
  Detector detector_ = detector_named(GetParam());
  [[nodiscard]] double in_space(double value) const { return detector_.measures_z ? value : 0; }
};
INSTANTIATE_TEST_SUITE_P(Finding, EachDetector, ::testing::Values("toy", "toy-2d", "trackml", "odd"));

TEST_P(EachDetector, TracksAcrossTheSeamsOfAzimuth) {
  for (const double phi : {pi - 0.2, -pi, 0.0, -0.2})
    expect_all_found(detector_, {make_particle(-0.8, phi, in_space(0.3))});
  expect_all_found(detector_, {make_particle(1e-9, pi, 0)});
}

TEST_P(EachDetector, TrackFromFarAlongTheBeam) {
  expect_all_found(detector_, {make_particle(0.3, 1, in_space(-0.5), {0, 0, in_space(150)})});
}

TEST_P(EachDetector, StraightTrack) {
  const auto event = simulation::simulate_particles(detector_, {make_particle(1e-9, 2, in_space(0.4))}, 1);
  const Reconstruction found = find(detector_, event.hits);
  ASSERT_EQ(found.tracks.size(), 1);
  EXPECT_LT(std::abs(found.tracks[0].parameters[kQOverPt]), 0.01);
}

TEST_P(EachDetector, TrackThatCurlsBeforeTheOuterLayers) {
  const double pt = 0.299792458e-3 * detector_.field.at(0, 0).bz * 390;  // a circle that reaches 780 mm
  expect_all_found(detector_, {make_particle(1 / pt, 0.5, in_space(0.2))}, {static_cast<float>(0.9 * pt)}, 6);
}

TEST_P(EachDetector, EventsOfNoneOneAndTwoHits) {
  const Hits all = simulation::simulate_particles(detector_, {make_particle(0.5, 1, 0)}, 1).hits;
  Hits few;
  for (std::size_t hit = 0; hit < 3; few.add(1, all.x[hit], all.y[hit], all.z[hit]), ++hit)
    EXPECT_TRUE(find(detector_, few).tracks.empty());
}

TEST_P(EachDetector, TwinHitsAndAHitAtTheOriginChangeNothing) {
  Hits hits = simulation::simulate_particles(detector_, {make_particle(0.5, 1, in_space(0.1))}, 1).hits;
  hits.add(100, hits.x[3], hits.y[3], hits.z[3]);
  hits.add(101, 0, 0, 0);
  const Reconstruction found = find(detector_, hits);
  EXPECT_EQ(found.tracks.size(), 1);
  EXPECT_EQ(found.hits_outside, 1);
}

TEST_P(EachDetector, TwoTracksOneCellOfThePapersGridApartStayTwo) {
  expect_all_found(detector_, {make_particle(0.5, 1, 0), make_particle(0.5, 1 + 2 * pi / 2048, 0)});
}

TEST_P(EachDetector, ManyHitsInOneLayerAreNoTrack) {
  Hits hits;
  const float radius = detector_.layers[2].position;
  for (int hit = 0; hit < 40; ++hit)
    hits.add(hit, radius, 0.01F * static_cast<float>(hit), static_cast<float>(in_space(1)));
  EXPECT_TRUE(find(detector_, hits).tracks.empty());
}

TEST_P(EachDetector, ReversedFieldDeadLayerAndShiftedBeam) {
  detector_.field = Field(-detector_.field.at(0, 0).bz);
  detector_.layers[3].efficiency = 0;
  detector_.beam.x = 1.5;
  detector_.beam.y = -1;
  const auto score = score_in(detector_, simulation::simulate(detector_, {.tracks = 200}, 2), {}, 6);
  EXPECT_GE(score.efficiency.value(), 0.985);
  EXPECT_LE(score.fakes.part, 1);
}

TEST_P(EachDetector, HitsOnDeadLayersAreIgnored) {
  const auto event = simulation::simulate(detector_, {.tracks = 100}, 2);
  const int outside = find(detector_, event.hits).hits_outside;
  detector_.layers[2].efficiency = detector_.layers[4].efficiency = 0;
  const Reconstruction found = find(detector_, event.hits);
  EXPECT_GE(found.tracks.size(), 97);
  EXPECT_EQ(found.hits_outside, outside);
  found.for_each_hit([&](int hit, int) { EXPECT_NE(event.truth.hits[hit].layer, 3); });
}

TEST_P(EachDetector, ZeroFieldGivesStraightTracksWithoutMomentum) {
  detector_.field = Field(0);
  // Straight tracks in the plane differ only in azimuth, so few fit into it.
  const auto event = simulation::simulate(detector_, {.tracks = detector_.measures_z ? 100 : 20}, 3);
  EXPECT_GE(score_in(detector_, event).efficiency.value(), 0.97);
  for (const Track& track : find(detector_, event.hits).tracks) EXPECT_TRUE(std::isnan(track.parameters[kQOverPt]));
}

TEST_P(EachDetector, HitsInCentimetresAreAnErrorThatSaysSo) {
  Hits hits = simulation::simulate(detector_, {.tracks = 100}, 1).hits;
  for (auto* column : {&hits.x, &hits.y, &hits.z}) std::ranges::for_each(*column, [](float& value) { value /= 10; });
  EXPECT_TRUE(has(message_of<EventError>([&] { find(detector_, hits); }), "in cm"));
}

TEST(Finding, JetOfThirtyTracksWithinFiftyMilliradians) {
  for (const char* name : {"toy", "trackml", "odd"}) {
    simulation::Random random(5);
    std::vector<Particle> jet(30);
    for (Particle& particle : jet) {
      const double q_over_pt = random.flat(-0.2, 0.2);
      const double phi = 1 + random.flat(-0.025, 0.025);
      particle = make_particle(q_over_pt, phi, 0.5 + random.flat(-0.025, 0.025));
    }
    expect_all_found(detector_named(name), jet);
  }
}

TEST(Finding, StandardSamplesAreFoundCleanly) {
  for (const Sample& sample : standard_samples()) {
    const auto score = score_in(detector_named(sample.detector), sample.simulate(11), sample.search);
    const bool is_crowded_plane = sample.name == "paper-1000";
    EXPECT_GE(score.efficiency.value(), is_crowded_plane ? 0.92 : 0.98) << sample.name;
    EXPECT_LE(score.fakes.value(), is_crowded_plane ? 0.08 : 0.012) << sample.name;
    EXPECT_LE(score.duplicates.value(), 0.005) << sample.name;
  }
}

TEST(Finding, PlaneForgivesMissingHits) {
  const Detector detector = detector_named("toy-2d");
  const auto score =
      score_in(detector, simulation::simulate(detector, {.tracks = 200, .hit_efficiency = 0.93, .noise = 0.1}, 4));
  EXPECT_GE(score.efficiency.value(), 0.95);
  EXPECT_LE(score.fakes.value(), 0.02);
}

TEST(Finding, PlaneThatIsTooDenseSaysSo) {
  const Detector detector = detector_named("toy-2d");
  const auto find_among = [&](int tracks) {
    return find(detector, simulation::simulate(detector, {.tracks = tracks}, 1).hits);
  };
  EXPECT_FALSE(find_among(1000).saturated);
  EXPECT_TRUE(find_among(2000).saturated);
  for (const int tracks : {3000, 20'000})
    EXPECT_TRUE(has(message_of<EventError>([&] { find_among(tracks); }), "gave up")) << tracks;
}

TEST(Finding, TakesTheHitsOfOverlappingModules) {
  const Detector detector = detector_named("trackml");
  const auto score = score_in(detector, simulation::simulate(detector, {.tracks = 500, .max_eta = 3}, 6));
  EXPECT_GE(score.hit_efficiency.value(), 0.99);
}

TEST(Finding, WrongDetectorNanAndPiledUpHitsAreErrors) {
  const Detector toy = detector_named("toy");
  Hits hits = simulation::simulate(toy, {.tracks = 50}, 1).hits;
  EXPECT_TRUE(has(message_of<EventError>([&] { find(detector_named("odd"), hits); }), "no layer of detector 'odd'"));
  for (const Layer& layer : toy.layers) {
    for (int hit = 0; hit < 1000; ++hit) hits.add(0, layer.position, 1, 1 + 0.002F * static_cast<float>(hit));
  }
  EXPECT_TRUE(has(message_of<EventError>([&] { find(toy, hits); }), "nearly one point"));
  hits.y[7] = NAN;
  EXPECT_TRUE(has(message_of<EventError>([&] { find(toy, hits); }), "finite"));
}

}  // namespace
}  // namespace sagitta::testing
