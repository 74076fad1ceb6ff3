#include "calibration/refine.hpp"

#include <algorithm>
#include <cmath>

#include "calibration/calibrate.hpp"
#include "common/detector/module_layers.hpp"
#include "validation/checks/settings_check.hpp"

namespace sagitta::calibration {
namespace {

std::size_t tracks_wanted(std::span<const Hits> events) {
  constexpr std::size_t kEnoughTracks = 100;
  constexpr std::size_t kMostHitsPerTrack = 300;  // collisions have a stiff track for every 100 hits or so
  std::size_t hits = 0;
  for (const Hits& event : events) hits += event.size();
  return std::clamp<std::size_t>(hits / kMostHitsPerTrack, 1, kEnoughTracks);
}

std::optional<checks::Contradiction> contradiction_of(const Detector& detector, std::span<const Hits> events,
                                                      const FoundTracks& found, float min_pt) {
  checks::SettingsCheck check(detector, {min_pt});
  for (std::size_t event = 0; event < events.size() && !check.has_full_sample(); ++event)
    check.add(events[event].columns(), found.events[event]);
  return check.judge();
}

/// Scales each sensor's resolutions as those of its first layer have changed, and works out the layers' errors anew.
/// Barrels go first, since their sensors' axes are the layer's own.
void hand_down_resolutions(Detector& detector, std::span<const Layer> before) {
  ModuleTable table = *detector.modules;
  const auto modules = modules_by_layer(*detector.modules, detector.layers);
  std::vector<bool> is_done(table.sensors.size());
  for (const bool is_disc : {false, true}) {
    for (std::size_t index = 0; index < before.size(); ++index) {
      const Layer& now = detector.layers[index];
      for (const Module* module : modules[index]) {
        if (now.is_disc() != is_disc || is_done[module->sensor]) continue;
        is_done[module->sensor] = true;
        Sensor& sensor = table.sensors[module->sensor];
        // On a disc the error across the radius may be mostly that of v, which lies along the radius only in the
        // middle.
        constexpr float kMostlyAlongU = 2;
        if (before[index].sigma_rphi < kMostlyAlongU * sensor.sigma(0)) {
          for (float& sigma : sensor.resolution[0]) sigma *= now.sigma_rphi / before[index].sigma_rphi;
        }
        for (float& sigma : sensor.resolution[1]) sigma *= now.sigma_along() / before[index].sigma_along();
      }
    }
  }
  for (std::size_t index = 0; index < before.size(); ++index) {
    if (!modules[index].empty()) set_layer_errors(table, modules[index], false, INFINITY, detector.layers[index]);
  }
  detector.modules = std::make_shared<const ModuleTable>(std::move(table));
}

}  // namespace

FoundTracks refine(MeasuredDetector& measured, std::span<const Hits> events, const TrackFinder& find,
                   bool measures_resolutions) {
  Detector& detector = measured.detector;
  const bool fits_coil = detector.field.is_uniform();
  const float tesla = detector.field.at(0, 0).bz;
  const auto measure = [&](float min_pt) {
    const FoundTracks found = find(detector, events, min_pt);
    const std::vector<Layer> before = detector.layers;
    measured.tracks = calibrate(detector, events, found.events, found.softest, measures_resolutions);
    if (measured.tracks == 0) return;
    if (detector.modules && measures_resolutions) hand_down_resolutions(detector, before);
    if (!fits_coil) return;
    measured.coil = fit_coil(detector, events, found.events);
    detector.field =
        measured.coil ? Field::solenoid(tesla, measured.coil->half_length, measured.coil->radius) : Field(tesla);
  };
  // Stiff tracks show the resolutions best, and are the easiest to find with guesses. Without enough, softer ones do.
  constexpr float kSofter = 0.4F;
  const std::size_t wanted = tracks_wanted(events);
  float min_pt = INFINITY;
  for (const float usual : {1.5F, 1.5F, 1.0F, 1.0F, 1.0F}) {
    min_pt = std::min(min_pt, usual);
    for (measure(min_pt); measured.tracks < wanted && min_pt * kSofter > kSoftestCalibrationPt; measure(min_pt))
      min_pt *= kSofter;
  }
  FoundTracks found = find(detector, events, min_pt);
  measured.contradiction = contradiction_of(detector, events, found, min_pt);
  return found;
}

}  // namespace sagitta::calibration
