#include "calibration/refine.hpp"

#include <algorithm>
#include <cmath>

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

}  // namespace

FoundTracks refine(MeasuredDetector& measured, std::span<const Hits> events, const TrackFinder& find,
                   const Calibration& calibrate) {
  Detector& detector = measured.detector;
  const bool fits_coil = detector.field.is_uniform();
  const float tesla = detector.field.at(0, 0).bz;
  const auto measure = [&](float min_pt) {
    const FoundTracks found = find(detector, events, min_pt);
    measured.tracks = calibrate(detector, found);
    if (measured.tracks == 0 || !fits_coil) return;
    measured.coil = fit_coil(detector, events, found.events);
    detector.field = measured.coil ? measured.coil->field(tesla) : Field(tesla);
  };
  // Stiff tracks show the resolutions best, and are the easiest to find with guesses. Without enough, softer ones do.
  constexpr float kSofter = 0.4F;
  const std::size_t wanted = tracks_wanted(events);
  float min_pt = INFINITY;
  for (const float usual : {1.5F, 1.5F, 1.0F, 1.0F, 1.0F}) {
    min_pt = std::min(min_pt, usual);
    measure(min_pt);
    while (measured.tracks < wanted && min_pt * kSofter > kSoftestCalibrationPt) measure(min_pt *= kSofter);
  }
  FoundTracks found = find(detector, events, min_pt);
  measured.contradiction = contradiction_of(detector, events, found, min_pt);
  return found;
}

}  // namespace sagitta::calibration
