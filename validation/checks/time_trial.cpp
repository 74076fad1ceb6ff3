#include "validation/checks/time_trial.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/event/units.hpp"
#include "tracking/config.hpp"
#include "validation/checks/track_path.hpp"

namespace sagitta::checks {
namespace {

constexpr std::size_t kFewestTimedTracks = 20;
constexpr std::size_t kEnoughTimedTracks = 100;
constexpr std::size_t kMostTimedHits = 100'000;

}  // namespace

void TimeTrial::add(HitColumns hits) {
  if (device_ == nullptr || hits.time.empty() || !detector_->measures_time() ||
      slownesses_.size() >= kEnoughTimedTracks || hits_ >= kMostTimedHits)
    return;
  hits_ += hits.size();
  if (!plan_) plan_ = std::make_shared<const tracking::Plan>(*detector_, Search{min_pt_});
  HitColumns untimed = hits;
  untimed.time = {};
  const std::vector<Outcome> outcomes = device_->reconstruct(plan_, std::span(&untimed, 1));
  const auto* found = std::get_if<Reconstruction>(&outcomes.front());
  if (found == nullptr || found->saturated) return;
  const LayerIndex index(detector_->layers);
  for_some_tracks(*found, kEnoughTimedTracks,
                  [&](const Track& track, std::span<const std::int32_t> own) { add_track(hits, track, own, index); });
}

void TimeTrial::add_track(HitColumns hits, const Track& track, std::span<const std::int32_t> own,
                          const LayerIndex& index) {
  struct Stop {
    float time, sigma, flight;
  };
  std::vector<Stop> stops;
  float flight = 0;  // ns, for light
  for (std::size_t place = 0; place < own.size(); ++place) {
    const int hit = own[place];
    const int before = own[place > 0 ? place - 1 : 0];
    flight += std::hypot(hits.x[hit] - hits.x[before], hits.y[hit] - hits.y[before], hits.z[hit] - hits.z[before]) /
              kSpeedOfLight;
    const int layer = index.layer_at({std::hypot(hits.x[hit], hits.y[hit]), hits.z[hit]});
    if (layer != LayerIndex::kNone && detector_->layers[layer].sigma_time > 0 && !std::isnan(hits.time[hit]))
      stops.push_back({hits.time[hit], detector_->layers[layer].sigma_time, flight});
  }
  if (stops.size() < 2) return;
  constexpr float kSigmas = 5;
  constexpr float kFlightShare = 0.1F;  // for arcs that are longer than their chords, and for hits along strips
  const float light = stops.back().flight - stops.front().flight;
  const float taken = stops.back().time - stops.front().time;
  const float margin = kSigmas * std::hypot(stops.front().sigma, stops.back().sigma) + kFlightShare * light;
  const float q_over_pt = detector_->field.is_zero() ? 1 / min_pt_ : track.parameters[kQOverPt];
  const float slowest = light * std::hypot(1.0F, tracking::TrackingConfig::kHeaviestMass * q_over_pt);
  in_time_ += taken > light - margin && taken < slowest + margin ? 1 : 0;
  slownesses_.push_back(light > 0 ? std::abs(taken) / light : 0);
}

std::optional<Contradiction> TimeTrial::contradiction() const {
  if (slownesses_.size() < kFewestTimedTracks || 2 * in_time_ >= slownesses_.size()) return std::nullopt;
  std::vector<float> sorted = slownesses_;
  std::ranges::sort(sorted);
  return Contradiction{
      Contradiction::Kind::kTimes,
      fmt::format(
          "the hits' times do not suit the flights of {} of {} tracks, which seem to take {:.3g} times as long as "
          "light",
          sorted.size() - in_time_, sorted.size(), sorted[sorted.size() / 2]),
      "Give times in ns, with the flight from the collision still in them, and check the layers' time_resolution"};
}

}  // namespace sagitta::checks
