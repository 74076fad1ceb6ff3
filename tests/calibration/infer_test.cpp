#include "calibration/infer.hpp"

#include <gtest/gtest.h>

#include "calibration/detector_text.hpp"
#include "io/toml/detector_file.hpp"
#include "tests/support/files.hpp"
#include "tests/support/finding.hpp"
#include "tests/validation/runs.hpp"

namespace sagitta::testing {
namespace {

calibration::MeasuredDetector infer(const Events& events, float tesla) {
  cpu::CpuDevice device;
  return calibration::infer_detector(events, tesla,
                                     [&](const Detector& trial, std::span<const Hits> sample, float min_pt) {
                                       const auto plan = plan_for(trial, {min_pt});
                                       calibration::FoundTracks found{.softest = min_pt};
                                       for (const Hits& hits : sample)
                                         found.events.push_back(device.reconstruct(plan, hits.columns()));
                                       return found;
                                     });
}

std::string refusal(const Events& events, float tesla) {
  return message_of<SettingsError>([&] { infer(events, tesla); });
}

constexpr simulation::SimulationConfig kWide{.tracks = 250, .max_eta = 2.7};

TEST(Infer, MeasuresACoilsFallOffAndItsFilePassesTheCheck) {
  const Detector truth = with_field(detector_named("trackml"), Field::solenoid(-2, 2300, 1300));
  const Events events = simulated(truth, kWide);
  const calibration::MeasuredDetector inferred = infer(events, -2);
  const Detector read = parse_detector({"inferred", calibration::detector_text(inferred.detector, inferred.coil)});
  for (const float z : {0.0F, 1000.0F, 1500.0F, 2000.0F, 2600.0F})
    EXPECT_NEAR(read.field.at(500, z).bz, truth.field.at(500, z).bz, 0.04) << z;
  EXPECT_FALSE(inferred.contradiction);
  EXPECT_EQ(complaint(read, events), "");
  EXPECT_EQ(inferred.coil.value_or(calibration::Coil{.centre = NAN}).centre, 0);
}

TEST(Infer, MeasuresWhereACoilLies) {
  // The field of a centred coil, with its map moved along the beam.
  FieldMap moved = Field::solenoid(2, 2300, 1300).map();
  moved.z_min += 200, moved.z_max += 200;
  const Detector truth = with_field(detector_named("trackml"), Field(moved));
  const calibration::MeasuredDetector inferred = infer(simulated(truth, kWide), 2);
  EXPECT_NEAR(inferred.coil.value_or(calibration::Coil{}).centre, 200, 25);
  const Detector read = parse_detector({"inferred", calibration::detector_text(inferred.detector, inferred.coil)});
  for (const float z : {-2400.0F, -1500.0F, 0.0F, 1500.0F, 2600.0F})
    EXPECT_NEAR(read.field.at(500, z).bz, truth.field.at(500, z).bz, 0.04) << z;
}

TEST(Infer, LeavesAUniformFieldUniform) {
  const calibration::MeasuredDetector inferred = infer(simulated(detector_named("odd"), kWide), 3);
  EXPECT_GT(inferred.tracks, 900);
  EXPECT_FALSE(inferred.coil);
  EXPECT_FALSE(inferred.contradiction);
}

TEST(Infer, MeasuresFourBarrelsBesideDiscs) {
  Detector pixels = with_field(detector_named("trackml"), Field(2));
  std::erase_if(pixels.layers,
                [](const Layer& layer) { return (layer.is_disc() ? layer.high : layer.position) > 200; });
  const Detector inferred = infer(simulated(pixels, {.tracks = 500, .max_eta = 3.5}), 2).detector;
  ASSERT_FALSE(inferred.layers.at(3).is_disc());
  for (int barrel = 0; barrel < 4; ++barrel) EXPECT_LT(inferred.layers[barrel].sigma_z, 0.1) << barrel;
}

/// With the file that is inferred from other events of the same detector.
double inferred_efficiency(const char* name, const simulation::SimulationConfig& config, float tesla,
                           std::size_t layers) {
  const Detector truth = detector_named(name);
  const Detector inferred =
      parse_detector({name, calibration::detector_text(infer(simulated(truth, config), tesla).detector, {})});
  EXPECT_NEAR(std::ranges::count_if(inferred.layers, &Layer::is_live), layers, 0.1 * layers);
  const auto event = simulation::simulate(truth, config, 9);
  return score_of(event, find(inferred, event)).efficiency.value();
}

TEST(Infer, TakesInclinedRingsForDiscs) {
  EXPECT_GE(inferred_efficiency("inclined", {.tracks = 1000, .max_eta = 3.8}, 2, 82), 0.98);
}

TEST(Infer, FindsTheHalvesOfAVertexDetectorThatAreTurnedAboutTheBeam) {
  EXPECT_GE(inferred_efficiency("velo", {.tracks = 400, .collisions = 20}, 0, 52), 0.97);
}

TEST(Infer, DoesWithSoftTracksAloneAndWithABeamFarFromTheOrigin) {
  const Detector toy = detector_named("toy");
  EXPECT_GT(infer(simulated(toy, {.tracks = 100, .fixed_pt = 0.5}), 3.8F).tracks, 350);
  const Events far = changed(simulated(toy, {.tracks = 100}), [](Triple& at) { return at[2] += 700, true; });
  EXPECT_GT(infer(far, 3.8F).tracks, 390);
}

TEST(Infer, NamesTheUnitOrTheAxesThatWouldWork) {
  const Events events = simulated(detector_named("trackml"), kWide);
  for (const auto& [factor, unit] : {std::pair(0.1F, "in cm"), {0.001F, "in m:"}, {1000.0F, "in micrometres"}}) {
    const auto scale = [by = factor](Triple& at) { return at = {by * at[0], by * at[1], by * at[2]}, true; };
    EXPECT_TRUE(has(refusal(changed(events, scale), 2), unit));
  }
  EXPECT_TRUE(has(refusal(changed(events, [](Triple& at) { return at = {at[2], at[0], at[1]}, true; }), 2), "along x"));
  EXPECT_TRUE(has(refusal(changed(events, [](Triple& at) { return at[1] -= 40, true; }), 2), "axis seems to lie at"));
}

TEST(Infer, AsksForMoreEventsOnlyIfThereAreFewAndThatHelps) {
  const Detector toy = detector_named("toy");
  EXPECT_TRUE(has(refusal(simulated(toy, {.tracks = 4}, 1), 3.8F), "Give more events, with 5000 hits"));
  EXPECT_GT(infer(simulated(toy, {.tracks = 4}, 125), 3.8F).tracks, 490);
  const Events two_layers = changed(simulated(toy, {.tracks = 1000}), [](Triple& at) { return radius_of(at) < 300; });
  EXPECT_TRUE(has(refusal(two_layers, 3.8F), "Tracks need 3 layers"));
}

TEST(Infer, SaysThatTheFieldWasOff) {
  const Events events = simulated(with_field(detector_named("trackml"), Field(0)), kWide);
  const auto contradiction = infer(events, 2).contradiction;
  EXPECT_TRUE(has(contradiction ? contradiction->finding : "", "no field"));
  EXPECT_FALSE(infer(events, 0).contradiction);
}

}  // namespace
}  // namespace sagitta::testing
