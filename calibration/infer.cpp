#include "calibration/infer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <complex>

#include "calibration/calibrate.hpp"
#include "calibration/detector_text.hpp"
#include "calibration/infer_advice.hpp"
#include "calibration/infer_layers.hpp"
#include "common/detector/layer_index.hpp"
#include "common/event/errors.hpp"
#include "io/toml/detector_file.hpp"

namespace sagitta::calibration {
namespace {

double share_on_tracks(std::span<const Hits> events, const FoundTracks& found) {
  double hits = 0;
  double used = 0;
  for (const Hits& event : events) hits += static_cast<double>(event.size());
  for (const Reconstruction& event : found.events) used += static_cast<double>(event.track_hits.size());
  return used / hits;
}

/// Scattering and a field along z have no favourite direction across the beam, and a dipole has.
bool bend_one_way(std::span<const Hits> events, const FoundTracks& found) {
  constexpr std::size_t kFewestTracks = 50;
  constexpr double kMostLopsided = 0.4;
  // With doubled angles opposite directions add up, and those of evenly spread ones cancel.
  std::complex<double> sum;
  std::size_t tracks = 0;
  for (std::size_t event = 0; event < events.size(); ++event) {
    const Hits& hits = events[event];
    const auto across = [&](int hit) { return std::complex<double>(hits.x[hit], hits.y[hit]); };
    std::span<const std::int32_t> rest = found.events[event].track_hits;
    for (const Track& track : found.events[event].tracks) {
      const int first = rest.front(), middle = rest[track.hit_count / 2], last = rest[track.hit_count - 1];
      rest = rest.subspan(track.hit_count);
      const double share = (hits.z[middle] - hits.z[first]) / (hits.z[last] - hits.z[first]);
      const std::complex<double> sagitta = across(middle) - across(first) - share * (across(last) - across(first));
      if (!std::isnormal(std::norm(sagitta))) continue;
      sum += sagitta * sagitta / std::norm(sagitta);
      ++tracks;
    }
  }
  return tracks >= kFewestTracks && std::abs(sum) > kMostLopsided * static_cast<double>(tracks);
}

/// Planes behind a target look like a collider's discs, and some of their tracks pass for a collider's.
void refuse_fixed_target(const Field& field, std::span<const Hits> events, const FoundTracks& found) {
  constexpr double kLeastShare = 0.5;
  const double share = share_on_tracks(events, found);
  const bool is_dipole = !field.is_zero() && bend_one_way(events, found);  // or it would measure the pixels' shape
  if (share >= kLeastShare && !is_dipole) return;
  throw SettingsError(fmt::format(
      "the hits lie on planes, and {}. Planes behind a target, in a dipole or with strips cannot be inferred: write "
      "their file from 'sagitta detector show fixed-target'. For a collider, check --field",
      is_dipole ? "their tracks bend in one direction across the beam"
                : fmt::format("only {:.0f}% of them are on tracks from a beam", 100 * share)));
}

/// Collisions are looked for around z = 0, unless the hits of the innermost barrel are clearly centred elsewhere.
BeamSpot first_beam(const Detector& detector, std::span<const Hits> events) {
  constexpr float kLength = 80;  // mm; longer than any collider's
  BeamSpot beam{.sigma_xy = detector.measures_z ? 1.0F : 0, .sigma_z = kLength};
  const Layer& innermost = detector.layers.front();
  std::vector<float> heights;
  for (const Hits& hits : events) {
    for (std::size_t hit = 0; hit < hits.size() && !innermost.is_disc(); ++hit) {
      if (std::abs(std::hypot(hits.x[hit], hits.y[hit]) - innermost.position) < half_depth(innermost))
        heights.push_back(hits.z[hit]);
    }
  }
  if (heights.empty()) return beam;
  const auto middle = heights.begin() + std::ssize(heights) / 2;
  std::ranges::nth_element(heights, middle);
  if (std::abs(*middle) > 3 * kLength) beam.z = *middle;
  return beam;
}

}  // namespace

/// Layers come from where the hits lie. Then tracks are found with loose guesses, which their residuals sharpen, and
/// their bending gives the field's fall-off.
MeasuredDetector infer_detector(std::span<const Hits> events, float tesla, const TrackFinder& find) {
  MeasuredDetector inferred{infer_layers(events)};
  Detector& detector = inferred.detector;
  if (!explains_hits(detector, events)) throw SettingsError(why_no_detector(detector, events));
  detector.field = Field(tesla);
  detector.beam = first_beam(detector, events);
  // What is measured is then what the file will say.
  const TrackFinder find_as_written = [&](const Detector& trial, std::span<const Hits> sample, float min_pt) {
    try {
      return find(parse_detector({"the inferred detector", detector_text(trial, inferred.coil)}), sample, min_pt);
    } catch (const SettingsError& error) {
      throw SettingsError(
          fmt::format("the layers that the hits show make no usable detector ({}). Write its file by hand, "
                      "starting from 'sagitta detector show trackml'",
                      error.what()));
    }
  };
  refine(inferred, events, find_as_written, [&](Detector& rough, const FoundTracks& found) {
    return calibrate(rough, events, found.events, found.softest);
  });
  if (std::ranges::all_of(detector.layers, &Layer::is_disc))
    refuse_fixed_target(detector.field, events, find_as_written(detector, events, kSoftestCalibrationPt));
  return inferred;
}

}  // namespace sagitta::calibration
