#include "calibration/material_fit.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "common/detector/hit_binder.hpp"
#include "common/detector/material.hpp"
#include "common/detector/module_layers.hpp"
#include "tracking/backends/cpu/track_sample.hpp"

namespace sagitta::calibration {
namespace {

constexpr std::size_t kSampleTracks = 3000;

/// A number that is fitted, and all the places that have it.
struct Unknown {
  std::vector<float*> places;
  float guess = 0;
  const Layer* layer = nullptr;  ///< for a depth, the thickest that has it; the others are scaled
};

bool is_same_layer(const Layer& a, const Layer& b) {
  return a.number == b.number && a.position == b.position && a.low == b.low;
}

/// Nothing inside the first layer is listed: no hit lies before its kinks.
std::vector<Unknown> list_unknowns(const Detector& detector, const Detector& guess, bool fits_resolutions,
                                   cpu::TrackSample::Trial& trial) {
  using Kind = std::tuple<bool, std::vector<LocalPoint>, float>;
  const ModuleTable& table = *detector.modules;
  const auto modules = modules_by_layer(table, trial.layers);
  std::map<Kind, Unknown> materials, depths, errors;
  bool is_past_a_layer = false;
  for (std::size_t index = 0; index < modules.size(); ++index) {
    Layer& layer = trial.layers[index];
    if (is_past_a_layer |= layer.is_live(); !is_past_a_layer) continue;
    const Sensor* const sensor = modules[index].empty() ? nullptr : &table.sensor_of(*modules[index].front());
    const Kind kind =
        sensor != nullptr ? Kind{layer.is_disc(), sensor->outline, sensor->thickness} : Kind{false, {}, layer.position};
    materials[kind].places.push_back(&layer.material);
    materials[kind].guess =
        std::ranges::find_if(guess.layers, [&](const Layer& other) { return is_same_layer(layer, other); })->material;
    if (layer.thickness == 0) continue;
    depths[kind].places.push_back(&layer.support_depth);
    if (const Layer*& thickest = depths[kind].layer; thickest == nullptr || layer.thickness > thickest->thickness)
      thickest = &layer;
  }
  for (std::size_t index = 0; fits_resolutions && index < table.sensors.size(); ++index) {
    const Sensor& sensor = table.sensors[index];
    for (int axis = 0; axis < (sensor.has_strips() ? 1 : 2); ++axis) {
      const float guessed = guess.modules->sensors[index].sigma(axis);
      Unknown& unknown = errors[{axis == 1, sensor.outline, guessed}];
      unknown.places.push_back(&trial.error_scales[index][axis]);
      unknown.guess = guessed / sensor.sigma(axis);
    }
  }
  std::vector<Unknown> unknowns;
  for (const auto* kinds : {&errors, &materials, &depths}) {
    for (const auto& [kind, unknown] : *kinds) unknowns.push_back(unknown);
  }
  return unknowns;
}

/// One step of Newton's method in the logarithm, with a prior that is a factor of two wide.
float scaled_step(float now, float guess, const std::function<double(float)>& cost_at) {
  constexpr double kProbe = 0.25;
  constexpr double kLongestStep = 0.8;
  const auto cost = [&](double step) {
    const double value = now * std::exp(step);
    return cost_at(static_cast<float>(value)) + std::pow(std::log2(value / guess), 2) / 2;
  };
  const double less = cost(-kProbe), more = cost(kProbe);
  const double bend = std::max(less - 2 * cost(0) + more, kProbe * kProbe);
  return now *
         static_cast<float>(std::exp(std::clamp(kProbe * (less - more) / (2 * bend), -kLongestStep, kLongestStep)));
}

/// The likelihood jumps where the support passes a module, so depths are tried one by one. Each step from the middle
/// must gain something. A support beside the modules clears them, and is no thinner than it would be in silicon.
float likeliest_depth(const Layer& layer, const std::function<double(float)>& cost_at) {
  constexpr int kStepsToEdge = 2;
  constexpr int kSteps = kStepsToEdge + 1;
  constexpr double kCostOfStep = 1;
  const float half_support = std::max(layer.material - layer.sensor_material, 0.0F) * kSiliconRadiationLength / 2;
  std::map<double, float> depths;
  for (int place = -kSteps; place <= kSteps; ++place) {
    float depth = layer.thickness / 2 * static_cast<float>(place) / kStepsToEdge;
    if (std::abs(place) >= kStepsToEdge) depth += std::copysign(half_support, depth);
    depths.emplace(cost_at(depth) + kCostOfStep * std::abs(place), depth);
  }
  return depths.begin()->second;
}

void take_trial(const cpu::TrackSample::Trial& trial, Detector& detector) {
  ModuleTable table = *detector.modules;
  for (std::size_t index = 0; index < table.sensors.size(); ++index) {
    for (const int axis : {0, 1}) {
      for (float& sigma : table.sensors[index].resolution[axis])
        sigma = std::clamp(sigma * trial.error_scales[index][axis], 1e-4F, 1000.0F);
    }
  }
  const auto modules = modules_by_layer(table, detector.layers);
  for (std::size_t index = 0; index < modules.size(); ++index) {
    Layer& layer = detector.layers[index];
    const Layer& fitted =
        *std::ranges::find_if(trial.layers, [&](const Layer& other) { return is_same_layer(layer, other); });
    layer.material = std::min(fitted.material, 1.0F);
    layer.support_depth = fitted.support_depth;
    if (layer.number > 0) set_layer_errors(table, modules[index], detector.has_target, INFINITY, layer);
  }
  detector.modules = std::make_shared<const ModuleTable>(std::move(table));
}

}  // namespace

void fit_material(Detector& detector, const Detector& guess, std::span<const std::shared_ptr<const Hits>> events,
                  float min_pt, bool fits_resolutions) {
  const auto plan = std::make_shared<const tracking::Plan>(detector, Search{min_pt});
  const HitBinder binder(detector);
  cpu::TrackSample sample(plan);
  for (const std::shared_ptr<const Hits>& event : events) sample.add(binder.bind(event), kSampleTracks);
  cpu::TrackSample::Trial trial{plan->detector().layers, {detector.modules->sensors.size(), {1, 1}}};
  for (const Unknown& unknown : list_unknowns(detector, guess, fits_resolutions, trial)) {
    const auto set = [&](float value) {
      for (float* const place : unknown.places) *place = value;
    };
    const auto cost_at = [&](float value) { return set(value), sample.cost(trial); };
    set(unknown.layer != nullptr ? likeliest_depth(*unknown.layer, cost_at)
                                 : scaled_step(*unknown.places.front(), unknown.guess, cost_at));
  }
  take_trial(trial, detector);
}

}  // namespace sagitta::calibration
