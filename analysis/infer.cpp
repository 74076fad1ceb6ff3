#include "analysis/infer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <complex>

#include "analysis/calibrate.hpp"
#include "analysis/infer_layers.hpp"
#include "common/model/errors.hpp"

namespace sagitta::analysis {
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

}  // namespace

/// Layers come from where the hits lie. Then tracks are found with loose guesses, which their residuals sharpen.
Inference infer_detector(std::span<const Hits> events, float tesla, const TrackFinder& find) {
  constexpr float kSoft = 0.15F;  // GeV; most of a collision's tracks are above it
  Detector detector = infer_layers(events);
  detector.field = Field(tesla);
  detector.beam = {.sigma_xy = detector.measures_z ? 1.0F : 0, .sigma_z = 80};
  std::size_t tracks = 0;
  for (const float min_pt : {1.5F, 1.5F, 1.0F, 1.0F}) {
    const FoundTracks found = find(detector, min_pt);
    tracks = calibrate(detector, events, found.events, found.softest);
  }
  if (std::ranges::all_of(detector.layers, &Layer::is_disc))
    refuse_fixed_target(detector.field, events, find(detector, kSoft));
  return {std::move(detector), tracks};
}

}  // namespace sagitta::analysis
