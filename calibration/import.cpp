#include "calibration/import.hpp"

#include <algorithm>
#include <cmath>

#include "calibration/calibrate.hpp"
#include "calibration/material_fit.hpp"
#include "common/detector/hit_binder.hpp"
#include "common/detector/layer_index.hpp"
#include "common/event/units.hpp"
#include "validation/checks/track_path.hpp"

namespace sagitta::calibration {
namespace {

/// The events as hits with global positions, which measurements and cells lack.
std::vector<Hits> placed_hits(const Detector& detector, std::span<const std::shared_ptr<const Hits>> events,
                              const TrackFinder& find) {
  const HitBinder binder(detector);
  std::vector<Hits> placed;
  for (const std::shared_ptr<const Hits>& event : events) {
    if (!event->are_cells) {
      placed.push_back(binder.placed(event));
    } else if (const auto clusters = find(detector, {event.get(), 1}, 1).events.front().clusters) {
      placed.emplace_back(numbered_hits(clusters->columns())).geometry_id = clusters->geometry_id;
    }
  }
  return placed;
}

float quantile(std::vector<float> values, float share) {
  const auto place = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<float>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

/// Half the range that holds the central 68%.
float robust_sigma(const std::vector<float>& values) { return (quantile(values, 0.84F) - quantile(values, 0.16F)) / 2; }

/// The target stays where it is along the beam, and is as wide as the hits of the first plane spread.
void measure_target(Detector& detector, std::span<const Hits> events) {
  constexpr std::size_t kFewestHits = 20;
  constexpr float kWidest = 100;  // mm; the limit of a detector file
  const Layer first = std::ranges::min(detector.layers, {}, &Layer::position);
  std::vector<float> x, y;
  for (const Hits& hits : events) {
    for (std::size_t hit = 0; hit < hits.size(); ++hit) {
      if (std::abs(hits.z[hit] - first.position) < half_depth(first))
        x.push_back(hits.x[hit]), y.push_back(hits.y[hit]);
    }
  }
  if (x.size() < kFewestHits) return;
  BeamSpot& target = detector.beam;
  target.x = quantile(x, 0.5F), target.y = quantile(y, 0.5F);
  target.sigma_xy = std::clamp(std::max(robust_sigma(x), robust_sigma(y)), target.sigma_xy, kWidest);
}

/// Without a field, the material that comes out is that which scatters as seen at the default least momentum.
FoundTracks refine_telescope(MeasuredDetector& measured, std::span<const Hits> events, const TrackFinder& find,
                             const std::function<void(Detector&, float)>& fit) {
  constexpr int kSteps = 8;
  constexpr std::size_t kFewestTracks = 50;
  const float min_pt = Search{}.min_pt;
  for (int step = 0;; ++step) {
    FoundTracks found = find(measured.detector, events, min_pt);
    std::size_t tracks = 0;
    for (const Reconstruction& event : found.events) tracks += event.tracks.size();
    if (step == kSteps || tracks < kFewestTracks) return found;
    measured.tracks = tracks;
    fit(measured.detector, min_pt);
  }
}

/// For times without stated errors: those of a track's neighbouring hits differ by the flight of light, and by their
/// errors. All layers get one resolution. Where a track has only one time, the spread of those is used, which is safe.
void measure_time_resolution(Detector& detector, std::span<const Hits> events, const FoundTracks& found) {
  constexpr std::size_t kFewestTimes = 50;
  constexpr float kFinestTime = 0.001F, kCoarsestTime = 25;  // ns
  const LayerIndex index(detector.layers);
  std::vector<float> delays, differences;
  std::vector<bool> has_times(detector.layers.size());
  for (std::size_t event = 0; event < events.size(); ++event) {
    const Hits& hits = events[event];
    const auto place_of = [&](int hit) { return Triple{hits.x[hit], hits.y[hit], hits.z[hit]}; };
    const auto flight = [](const Triple& way) { return std::sqrt(dot(way, way)) / kSpeedOfLight; };
    checks::for_some_tracks(
        found.events[event], SIZE_MAX, [&](const Track& /*track*/, std::span<const std::int32_t> own) {
          int before = -1;
          for (const std::int32_t hit : own) {
            const int layer = index.layer_at({std::hypot(hits.x[hit], hits.y[hit]), hits.z[hit]});
            if (hits.time.empty() || std::isnan(hits.time[hit]) || layer == LayerIndex::kNone) continue;
            has_times[layer] = true;
            delays.push_back(hits.time[hit] - flight(place_of(hit)));
            if (before >= 0)
              differences.push_back(
                  (hits.time[hit] - hits.time[before] - flight(minus(place_of(hit), place_of(before)))) /
                  std::sqrt(2.0F));
            before = hit;
          }
        });
  }
  if (delays.size() < kFewestTimes) return;
  const float sigma = robust_sigma(differences.size() < kFewestTimes ? delays : differences);
  // A column of zeros is no measurement.
  if (sigma > kCoarsestTime || std::ranges::all_of(events, [](const Hits& hits) {
        return std::ranges::count(hits.time, 0.0F) == std::ssize(hits.time);
      }))
    return;
  for (std::size_t layer = 0; layer < has_times.size(); ++layer) {
    if (has_times[layer] && detector.layers[layer].is_live())
      detector.layers[layer].sigma_time = std::max(sigma, kFinestTime);
  }
}

}  // namespace

MeasuredDetector measure_imported(ImportedDetector imported, std::span<const std::shared_ptr<const Hits>> events,
                                  const TrackFinder& find) {
  MeasuredDetector measured{std::move(imported.detector)};
  Detector& detector = measured.detector;
  const std::vector<Hits> sample = placed_hits(detector, events, find);
  if (sample.empty()) return measured;
  if (detector.has_target) measure_target(detector, sample);
  // The beam may lie further from the axis than its width, until it is measured.
  const Detector guess = detector;
  if (!detector.has_target) detector.beam.sigma_xy = 1;
  const auto fit = [&](Detector& rough, float min_pt) {
    fit_material(rough, guess, events, min_pt, !imported.has_errors);
  };
  const auto calibrate = [&](Detector& rough, const FoundTracks& tracks) {
    const std::size_t used = calibrate_beam(rough, sample, tracks.events);
    if (used > 0) fit(rough, tracks.softest);
    return used;
  };
  const FoundTracks found =
      detector.has_target ? refine_telescope(measured, sample, find, fit) : refine(measured, sample, find, calibrate);
  if (measured.tracks == 0) detector.beam = guess.beam;
  if (!detector.measures_time()) measure_time_resolution(detector, sample, found);
  return measured;
}

}  // namespace sagitta::calibration
