#include <gtest/gtest.h>

#include <complex>
#include <map>
#include <numbers>

#include "common/event/units.hpp"
#include "io/toml/detector_file.hpp"
#include "tests/support/files.hpp"
#include "tests/validation/runs.hpp"

namespace sagitta::testing {
namespace {

constexpr simulation::SimulationConfig kWideEvent{.tracks = 300, .max_eta = 2.5};

Layer& layer_at(Detector& detector, float position) {
  return *std::ranges::find(detector.layers, position, &Layer::position);
}

Detector moved(Detector detector, float position, float by) {
  layer_at(detector, position).position += by;
  return detector;
}

/// Barrels without thickness, whose hits the finder moves onto their surface.
Detector thin_barrels() {
  return parse_detector({"thin", R"([field]
tesla = 2
[[barrel]]
radius = [40, 80, 130, 200, 290, 400, 530, 680]
z = [-2000, 2000]
resolution = { rphi = 0.015, z = 0.03 }
material = 0.025)"});
}

/// Thin monolithic pixels, next to whose resolution any misalignment is large.
Detector fine_barrels(const std::string& radii) {
  return parse_detector({"fine", "[field]\ntesla = 1.7\n[[barrel]]\nradius = " + radii + R"(
z = [-750, 750]
resolution = { rphi = 0.006, z = 0.006 }
material = 0.004)"});
}

/// Each cube of space with this edge is shifted at random, by `sigma` along each axis.
Events misaligned(const Events& events, float edge, double sigma) {
  simulation::Random random(1);
  std::map<Triple, Triple> shifts;
  return changed(events, [&](Triple& at) {
    const auto [shift, is_new] =
        shifts.try_emplace({std::floor(at[0] / edge), std::floor(at[1] / edge), std::floor(at[2] / edge)});
    for (int axis = 0; axis < 3; ++axis) {
      if (is_new) shift->second[axis] = static_cast<float>(random.gauss(sigma));
      at[axis] += shift->second[axis];
    }
    return true;
  });
}

void turn(Triple& at, double angle) {
  const std::complex<double> turned = std::complex<double>(at[0], at[1]) * std::polar(1.0, angle);
  at = {static_cast<float>(turned.real()), static_cast<float>(turned.imag()), at[2]};
}

/// The simulator flies only pions. This steps other particles through the barrels, which must be in a uniform field.
/// `lose(momentum, radiation lengths, random)` gives what is left after a layer.
Events flown(const Detector& detector, double mass, double least_pt, double most_pt,
             const std::function<double(double, double, simulation::Random&)>& lose) {
  simulation::Random random(1);
  Events events(4);
  for (int particle = 0; particle < 1200; ++particle) {
    std::complex<double> at;
    std::complex<double> heading = std::polar(1.0, random.flat(0, kTwoPi));
    double z = 0;
    double dip = std::atan(std::sinh(random.flat(-1.6, 1.6)));
    double momentum = random.flat(least_pt, most_pt) / std::cos(dip);
    const double bend = (random.chance(0.5) ? 1.0 : -1.0) * kCurvaturePerTesla * detector.field.at({}).back();
    const auto outwards = [&] { return std::real(heading * std::conj(at)) / std::abs(at); };
    for (const Layer& layer : detector.layers) {
      constexpr double kClose = 1e-4;  // mm
      constexpr double kLongestStep = 5;
      while (layer.position - std::abs(at) > kClose && !(outwards() < 0.3)) {
        const double step = std::min(layer.position - std::abs(at), kLongestStep);
        const auto half_turn = std::polar(1.0, bend * step / (2 * momentum * std::cos(dip)));
        at += step * heading * half_turn;
        heading *= half_turn * half_turn;
        z += step * std::tan(dip);
      }
      if (outwards() < 0.3 || momentum < mass / 5 + 0.05) break;
      const std::complex<double> hit = at * std::polar(1.0, random.gauss(layer.sigma_rphi) / layer.position);
      Hits& hits = events[particle % events.size()];
      hits.add(std::ssize(hits.id), static_cast<float>(hit.real()), static_cast<float>(hit.imag()),
               static_cast<float>(z + random.gauss(layer.sigma_z)));
      const double material = layer.material / (outwards() * std::cos(dip));
      const double angle = 0.012 * std::sqrt(material) * std::hypot(momentum, mass) / (momentum * momentum);
      heading *= std::polar(1.0, random.gauss(angle) / std::cos(dip));
      dip += random.gauss(angle);
      momentum = lose(momentum, material, random);
    }
  }
  return events;
}

class WrongSettings : public ::testing::Test {
 protected:
  Detector coil_ = detector_named("trackml");
  Detector uniform_ = with_field(coil_, Field(2));
  Detector dipole_ = detector_named("fixed-target");
  Detector thin_ = thin_barrels();
};

TEST_F(WrongSettings, CoilAndUniformFieldAreToldApartBothWays) {
  EXPECT_TRUE(has(complaint(coil_, simulated(uniform_, kWideEvent)), "bend more"));
  EXPECT_TRUE(has(complaint(coil_, simulated(uniform_, kWideEvent)), "--field 2"));
  EXPECT_TRUE(has(complaint(uniform_, simulated(coil_, kWideEvent)), "bend less"));
}

TEST_F(WrongSettings, CoilShowsWithinTheBarrelsAndInOneEndcap) {
  EXPECT_TRUE(has(complaint(coil_, simulated(uniform_, {}, 8)), "field has the wrong shape"));
  EXPECT_TRUE(has(complaint(uniform_, simulated(coil_, {}, 8)), "field has the wrong shape"));
  const auto is_forward = [](Triple& at) { return at[2] > 0; };
  EXPECT_TRUE(
      has(complaint(coil_, changed(simulated(uniform_, kWideEvent, 8), is_forward)), "field has the wrong shape"));
}

TEST_F(WrongSettings, EvidenceAddsUpOverLoneTracksAndSufficesInOneLargeEvent) {
  EXPECT_TRUE(has(complaint(coil_, simulated(uniform_, {.tracks = 1, .max_eta = 2.5}, 600)), "field"));
  EXPECT_TRUE(has(complaint(coil_, simulated(uniform_, {.tracks = 4000, .max_eta = 2.5}, 1)), "field"));
  EXPECT_TRUE(has(complaint(moved(thin_, 290, 10), simulated(thin_, {.tracks = 1}, 100)), "layer at r = 300"));
}

TEST_F(WrongSettings, FieldThatIsOnOrOffIsNamed) {
  const Detector none = with_field(coil_, Field(0));
  EXPECT_TRUE(has(complaint(none, simulated(uniform_, kWideEvent)), "field is given as 0"));
  EXPECT_TRUE(has(complaint(uniform_, simulated(none, kWideEvent)), "seems to be no field"));
  const Detector toy = detector_named("toy");
  EXPECT_TRUE(has(complaint(with_field(toy, Field(0)), simulated(toy, {})), "field is given as 0"));
}

TEST_F(WrongSettings, FieldGivenAsZeroIsNamedThoughTheTracksFoundAreStraight) {
  for (const Detector& detector : {detector_named("toy-2d"), fine_barrels("[36, 80, 150, 270, 420]")}) {
    const Detector none = with_field(detector, Field(0));
    EXPECT_TRUE(has(complaint(none, simulated(detector, {.max_eta = 1})), "field is given as 0"));
    EXPECT_EQ(complaint(none, simulated(none, {.tracks = 50, .max_eta = 1, .noise = 8})), "");
  }
}

TEST_F(WrongSettings, FieldThatIsOffByTenIsNamed) {
  const Events events = simulated(thin_, {});
  EXPECT_TRUE(has(complaint(with_field(thin_, Field(20)), events), "field seems several times too strong"));
  EXPECT_TRUE(has(complaint(with_field(thin_, Field(0.2F)), events), "field seems several times too weak"));
}

TEST_F(WrongSettings, WrongDipoleIsNamed) {
  const Events events = simulated(dipole_, {.tracks = 200, .min_pt = 0.15});
  for (const Field& field : {Field(1, 1), Field(0, 1), Field::dipole(1, 700, 450), Field::dipole(1, 550, 300)})
    EXPECT_TRUE(has(complaint(with_field(dipole_, field), events, {.min_pt = 0.1F}), ": the field"));
}

TEST_F(WrongSettings, MisplacedBarrelDiscOrPlaneIsNamedWithItsTruePlace) {
  const Events events = simulated(coil_, kWideEvent);
  EXPECT_TRUE(has(complaint(moved(coil_, 660.4F, 30), events), "layer at r = 690.4"));
  EXPECT_TRUE(has(complaint(moved(coil_, 2950, -40), events), "layer at z = 2910"));
  EXPECT_TRUE(has(complaint(moved(coil_, -700, 12), events), "layer at z = -688"));
  const Detector planes = detector_named("half-planes");
  EXPECT_TRUE(has(complaint(moved(planes, 400, 5), simulated(planes, {})), "lie at z = 400.0"));
}

TEST_F(WrongSettings, LayerWhoseHitsStillFallOnItButJoinNoTrackIsNamed) {
  const Events events = simulated(thin_, {});
  for (const float position : {40.0F, 130.0F})
    EXPECT_TRUE(has(complaint(moved(thin_, position, 0.7F), events),
                    "layer at r = " + std::to_string(std::lround(position)) + ".7"));
  const Events turned = changed(events, [](Triple& at) {
    if (radius_of(at) > 600) turn(at, 0.01);
    return true;
  });
  EXPECT_TRUE(has(complaint(thin_, turned), "layer at r = 680 mm seems misplaced"));
  const Events shifted = changed(simulated(dipole_, {.tracks = 200}), [](Triple& at) {
    if (at[2] == 600) at[0] += 1;
    return true;
  });
  EXPECT_TRUE(has(complaint(dipole_, shifted), "layer at z = 600 mm seems misplaced"));
}

TEST_F(WrongSettings, FourLayersShowAShortCoilAndAMisplacedLayer) {
  std::erase_if(thin_.layers, [](const Layer& layer) { return layer.position < 100 || layer.position > 500; });
  const Events events = simulated(thin_, {});
  EXPECT_EQ(complaint(thin_, events), "");
  EXPECT_TRUE(has(complaint(moved(thin_, 200, 0.9F), events), "layer at r = 200.9"));
  EXPECT_TRUE(has(complaint(thin_, simulated(with_field(thin_, Field::solenoid(2, 900, 700)), {})), "wrong shape"));
}

TEST_F(WrongSettings, ShortCoilShowsInASmallTrackerByBothCharges) {
  const Detector small = fine_barrels("[36, 80, 150, 270, 420]");
  const Events events = simulated(with_field(small, Field::solenoid(1.7F, 500, 500)), {.max_eta = 1.3});
  EXPECT_TRUE(has(complaint(small, events), "wrong shape"));
}

TEST_F(WrongSettings, LackOfTracksNamesDisplacedUnlessItIsGiven) {
  const Events events = simulated(thin_, {.tracks = 20, .fixed_pt = 0.3}, 30);
  EXPECT_TRUE(has(complaint(thin_, events), "give --displaced"));
  EXPECT_FALSE(has(complaint(thin_, events, {.displaced = true}), "--displaced"));
}

TEST_F(WrongSettings, ManyHitsWithoutTracksFailAndFewDoNot) {
  EXPECT_TRUE(has(complaint(thin_, simulated(thin_, {.tracks = 20, .fixed_pt = 0.3}, 30)), "no track. Lower --min-pt"));
  EXPECT_EQ(complaint(thin_, simulated(thin_, {.tracks = 20, .fixed_pt = 0.3}, 3)), "");
  EXPECT_EQ(complaint(thin_, Events(3000)), "");
}

using RightSettings = WrongSettings;

TEST_F(RightSettings, WhatIsSimulatedForEachBuiltInDetectorPasses) {
  for (const DetectorText& file : built_in_detectors()) {
    const Detector detector = parse_detector(file);
    for (const auto& [config, search] : std::vector<std::pair<simulation::SimulationConfig, Search>>{
             {{.tracks = 300}, {}},
             {{.tracks = 300, .min_pt = 0.1}, {}},
             {{.tracks = 200, .min_pt = 0.3, .max_eta = 4}, {.min_pt = 0.3F}},
             {{.tracks = 300, .fixed_pt = 1e4}, {}},
             {{.tracks = 150, .hit_efficiency = 0.7, .noise = 1}, {}},
             {{.tracks = 0, .displaced_jets = 10, .lone_tracks = 50, .k0s = 50}, {.displaced = true}}})
      EXPECT_EQ(complaint(detector, simulated(detector, config, 2), search), "") << file.name;
  }
}

TEST_F(RightSettings, ElectronsAndSlowProtonsPass) {
  const auto radiate = [](double momentum, double material, simulation::Random& random) {
    return momentum * std::exp(-std::gamma_distribution(material / std::numbers::ln2)(random.engine()));
  };
  const auto ionise = [](double momentum, double material, simulation::Random&) {
    return momentum - 0.036 * material * std::pow(std::hypot(1.0, kProtonMass / momentum), 3);
  };
  for (const float material : {0.025F, 0.07F}) {
    for (Layer& layer : thin_.layers) layer.material = material;
    EXPECT_EQ(complaint(thin_, flown(thin_, 0, 1, 5, radiate), {.min_pt = 0.5F}), "");
    EXPECT_EQ(complaint(thin_, flown(thin_, kProtonMass, 0.35, 0.7, ionise), {.min_pt = 0.2F}), "");
  }
}

TEST_F(RightSettings, SlightMisalignmentPassesForSoftAndStiffTracks) {
  for (const double pt : {0.0, 50.0, 2000.0}) {
    const Events events = changed(simulated(thin_, {.fixed_pt = pt}), [](Triple& at) {
      const auto layer = static_cast<float>(std::lround(radius_of(at) / 10));
      for (int axis = 0; axis < 3; ++axis) at[axis] += 0.1F * std::sin(layer * static_cast<float>(axis + 1));
      return true;
    });
    EXPECT_EQ(complaint(thin_, events), "") << pt;
  }
}

TEST_F(RightSettings, MisalignedModulesAreNeitherAMissingNorAStrongField) {
  for (const double sigma : {0.03, 0.05, 0.1})
    EXPECT_EQ(complaint(thin_, misaligned(simulated(thin_, {.fixed_pt = 2000}), 30, sigma)), "") << sigma;
  const Detector fine = fine_barrels("[40, 80, 130, 200, 290, 400, 530]");
  EXPECT_EQ(complaint(fine, misaligned(simulated(fine, {.max_eta = 1}, 6), 30, 0.05)), "");
}

TEST_F(RightSettings, SlightMisalignmentThatExtrapolationMagnifiesIsNoMisplacedLayer) {
  const Events events = changed(simulated(thin_, {.fixed_pt = 100}), [](Triple& at) {
    if (radius_of(at) < 100) at[2] += radius_of(at) < 60 ? 0.15F : -0.1F;
    return true;
  });
  EXPECT_EQ(complaint(thin_, events), "");
}

TEST_F(RightSettings, DecaysBehindATargetPassWithAndWithoutDisplaced) {
  for (const bool displaced : {false, true}) {
    EXPECT_EQ(complaint(dipole_, simulated(dipole_, {.tracks = 0, .displaced_jets = 50}), {.displaced = displaced}),
              "");
    EXPECT_EQ(complaint(dipole_, simulated(dipole_, {.tracks = 0, .lone_tracks = 300}), {.displaced = displaced}), "");
  }
}

TEST_F(RightSettings, SimulatedBeamOfATiltedTelescopeCrossesItsPlanes) {
  const Detector telescope = parse_detector({"tilted", R"([field]
tesla = 0
[target]
x = -200
y = 100
z = -10000
sigma_xy = 1
[[plane]]
z = [0, 100, 200, 300, 400, 500]
r = [0, 30]
resolution = { x = 0.005, y = 0.005 }
material = 0.001)"});
  const Events events = simulated(telescope, {.tracks = 50}, 10);
  for (const Hits& hits : events) EXPECT_GE(hits.size(), 50 * 5);
  EXPECT_EQ(complaint(telescope, events), "");
  const Reconstruction found = cpu::CpuDevice().reconstruct(plan_for(telescope, {}), events.front().columns());
  EXPECT_GE(found.tracks.size(), 45);
}

TEST_F(RightSettings, DeadLayersSectorsAndModulesPassAmongNoise) {
  const Events events = simulated(coil_, {.tracks = 600, .max_eta = 2.5, .noise = 1});
  const auto is_in = [](const Triple& at, float radius) { return std::abs(radius_of(at) - radius) < 8; };
  EXPECT_EQ(complaint(coil_, changed(events, [&](Triple& at) { return !is_in(at, 116) && !is_in(at, 500); })), "");
  EXPECT_EQ(complaint(coil_, changed(events, [&](Triple& at) { return !is_in(at, 72) || (at[0] > 0 && at[1] > 0); })),
            "");
  const auto is_live = [&](Triple& at) { return !is_in(at, 33) || std::sin(at[2] / 10) * at[0] * at[1] > 0; };
  EXPECT_EQ(complaint(coil_, changed(events, is_live)), "");
}

TEST_F(RightSettings, NoisyModulePasses) {
  Events events = simulated(thin_, {.tracks = 50}, 8);
  simulation::Random random(1);
  for (Hits& hits : events) {
    for (int i = 0; i < 400; ++i) {
      Triple at{200, 0, static_cast<float>(random.flat(-30, 30))};
      turn(at, random.flat(0, 0.1));
      hits.add(100'000 + i, at[0], at[1], at[2]);
    }
  }
  EXPECT_EQ(complaint(thin_, events), "");
}

TEST_F(RightSettings, NoisyModuleIsNoLackOfTracks) {
  Events events = simulated(thin_, {.tracks = 1}, 2);
  simulation::Random random(1);
  for (Hits& hits : events) {
    for (int i = 0; i < 12'000; ++i) {
      Triple at{200, 0, static_cast<float>(random.flat(-10, 10))};
      turn(at, random.flat(0, 0.05));
      hits.add(100'000 + i, at[0], at[1], at[2]);
    }
  }
  EXPECT_EQ(complaint(thin_, events), "");
}

TEST_F(RightSettings, LayersThatTheFileLeavesOutPassThoughTheyHaveAFifthOfTheHits) {
  const Events events = simulated(coil_, kWideEvent);
  std::erase_if(coil_.layers, [](const Layer& layer) {
    return layer.position == 72.5F || layer.position == 360.7F || layer.position == 1020.3F || layer.position == 700;
  });
  EXPECT_EQ(complaint(coil_, events), "");
}

TEST_F(RightSettings, MaterialThatIsOffByThreeOrNotGivenPasses) {
  const Events events = simulated(thin_, {});
  for (const float material : {0.0F, 0.008F, 0.075F}) {
    for (Layer& layer : thin_.layers) layer.material = material;
    EXPECT_EQ(complaint(thin_, events), "") << material;
  }
}

TEST_F(RightSettings, OneSmallEventMayComeAgainAndAgain) {
  const Detector toy = detector_named("toy");
  for (const Hits& hits : simulated(toy, {.tracks = 10}, 5)) EXPECT_EQ(complaint(toy, Events(60, hits)), "");
  EXPECT_EQ(complaint(toy, Events(60, simulated(toy, {.tracks = 20, .fixed_pt = 0.3}).front())), "");
}

TEST(EventSampler, TakesTheFirstEventsAndThenUnderOneInAHundred) {
  const Reconstruction found{.tracks = std::vector<Track>(100)};
  EventSampler sampler;
  for (int event = 0; event < 40; ++event) EXPECT_TRUE(sampler.takes(1000, found));
  int taken = 0;
  for (int event = 0; event < 100'000; ++event) taken += sampler.takes(1000, found) ? 1 : 0;
  EXPECT_GT(taken, 20);
  EXPECT_LT(taken, 100);
}

}  // namespace
}  // namespace sagitta::testing
