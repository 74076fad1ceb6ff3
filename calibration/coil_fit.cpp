#include "calibration/coil_fit.hpp"

#include <algorithm>
#include <cmath>

#include "common/detector/material.hpp"
#include "common/event/limits.hpp"
#include "validation/checks/bending.hpp"

namespace sagitta::calibration {
namespace {

struct MeasuredTrack {
  checks::Bending bending;
  double loss;  ///< the change that a pion's ionisation gives
  /// In mm: the shift of its hits that equals its error. Unlike its scattering, it holds in any trial field.
  double blur;
};

std::vector<MeasuredTrack> measure(const Detector& detector, std::span<const Hits> events,
                                   std::span<const Reconstruction> found) {
  constexpr std::size_t kEnoughTracks = 4000;
  constexpr double kWorstError = 0.2;
  constexpr double kLeastError = 0.01;  // no coil's formula is better than this
  const LayerIndex index(detector.layers);
  std::vector<MeasuredTrack> tracks;
  for (std::size_t event = 0; event < events.size() && tracks.size() < kEnoughTracks; ++event) {
    checks::for_some_tracks(found[event], kEnoughTracks, [&](const Track&, std::span<const std::int32_t> hits) {
      const auto path = checks::path_of(detector, index, events[event].columns(), hits, true);
      const auto bending = checks::Bending::of(detector, path, true, 2);
      const auto change = bending ? bending->change_in(detector.field) : std::nullopt;
      if (!bending || !change) return;
      const double error = std::hypot(change->hit_error, change->scattering, kLeastError);
      if (error < kWorstError)
        tracks.push_back({*bending, ionisation_loss(static_cast<float>(change->material)) / change->momentum,
                          error / change->shift_error});
    });
  }
  return tracks;
}

/// Like half a chi2, but it grows only linearly beyond one error, so that tails and wrong hits count little.
double misfit_in(const Field& field, std::span<const MeasuredTrack> tracks) {
  double sum = 0;
  for (const MeasuredTrack& track : tracks) {
    const auto change = track.bending.change_in(field);
    if (!change) continue;
    sum += std::hypot(1.0, (change->value - track.loss) / (track.blur * change->shift_error)) - 1;
  }
  return sum;
}

double misfit_with(const Coil& coil, float tesla, std::span<const MeasuredTrack> tracks) try {
  return misfit_in(coil.field(tesla), tracks);
} catch (const SettingsError&) {
  return INFINITY;  // near its winding the field is past the limit
}

}  // namespace

std::optional<Coil> fit_coil(const Detector& detector, std::span<const Hits> events,
                             std::span<const Reconstruction> found) {
  if (detector.field.is_zero() || !detector.measures_z) return std::nullopt;
  const std::vector<MeasuredTrack> tracks = measure(detector, events, found);
  float radius = 0;
  float half_length = 0;
  for (const Layer& layer : detector.layers) {
    radius = std::max(radius, layer.is_disc() ? layer.high : layer.position + layer.thickness);
    half_length = std::max(half_length, layer.is_disc() ? std::abs(layer.position) : std::max(-layer.low, layer.high));
  }

  // The coil surrounds the layers. One far shorter than they are would leave their ends without a field.
  constexpr float kShortest = 0.3F;
  const Coil least{kShortest * half_length, radius};
  const float tesla = detector.field.at(0, 0).bz;
  const double uniform = misfit_in(Field(tesla), tracks);
  Coil best = least;
  double least_misfit = INFINITY;
  const auto attempt = [&](const Coil& coil) {
    if (coil.half_length < least.half_length || coil.radius < least.radius ||
        std::max(coil.half_length, coil.radius) > limits::kLength || std::abs(coil.centre) > half_length)
      return false;
    const double misfit = misfit_with(coil, tesla, tracks);
    if (misfit >= least_misfit) return false;
    best = coil, least_misfit = misfit;
    return true;
  };
  // A coarse grid, and then ever smaller steps from its best point, both in the logarithms.
  constexpr int kGridPoints = 7;
  constexpr float kGridStep = 1.6F;
  for (int along = 0; along < kGridPoints; ++along) {
    for (int across = 0; across < kGridPoints; ++across) {
      attempt({least.half_length * std::pow(kGridStep, static_cast<float>(along)),
               least.radius * std::pow(kGridStep, static_cast<float>(across))});
    }
  }
  const auto descend = [&](std::initializer_list<float> shifts) {
    constexpr float kFinestStep = 1.005F;
    for (float step = std::sqrt(kGridStep); step > kFinestStep;) {
      const Coil from = best;
      bool has_moved = false;
      for (const float longer : {1 / step, 1.0F, step}) {
        for (const float wider : {1 / step, 1.0F, step})
          has_moved = attempt({from.half_length * longer, from.radius * wider, from.centre}) || has_moved;
      }
      for (const float shift : shifts)
        has_moved = attempt({best.half_length, best.radius, from.centre + shift * (step - 1) * radius}) || has_moved;
      if (!has_moved) step = std::sqrt(step);
    }
  };
  // A parameter gains about 0.5 by chance. The share keeps a large sample from seeing one in a small bias.
  const auto is_better_than = [&](double misfit) {
    constexpr double kLeastGain = 8;
    constexpr double kLeastShare = 0.02;
    return misfit - least_misfit >= std::max(kLeastGain, kLeastShare * misfit);
  };
  descend({});
  if (!is_better_than(uniform)) return std::nullopt;
  const Coil centred = best;
  const double centred_misfit = least_misfit;
  descend({-1, 1});
  if (!is_better_than(centred_misfit)) best = centred;
  return Coil{std::round(best.half_length), std::ceil(best.radius), std::round(best.centre)};
}

}  // namespace sagitta::calibration
