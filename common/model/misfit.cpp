#include "common/model/misfit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "common/model/hit_margin.hpp"

namespace sagitta {
namespace {

/// How far from its middle a layer's hits may be measured.
float reach_of(const Layer& layer) { return layer.thickness / 2 + hit_margin(layer, !layer.is_disc()); }

struct Place {
  float r, z;

  [[nodiscard]] float across(const Layer& layer) const { return layer.is_disc() ? z : r; }
  [[nodiscard]] float distance(const Layer& layer) const {
    const float along = layer.is_disc() ? r : z;
    return std::abs(across(layer) - layer.position) + std::max({layer.low - along, along - layer.high, 0.0F});
  }
};

/// The layer that most of the strays are a displaced or larger copy of, while the other hits fit.
std::optional<std::string> one_wrong_layer(const Detector& detector, const std::vector<Place>& places) {
  const std::vector<Layer>& layers = detector.layers;
  std::vector<std::vector<float>> strays_near(layers.size());
  std::size_t strays = 0;
  for (const Place& place : places) {
    if (std::ranges::any_of(layers, [&](const Layer& layer) { return place.distance(layer) <= reach_of(layer); }))
      continue;
    const auto nearest =
        std::ranges::min_element(layers, {}, [&](const Layer& layer) { return place.distance(layer); });
    strays_near[nearest - layers.begin()].push_back(place.across(*nearest));
    ++strays;
  }
  if (strays == 0 || 2 * strays > places.size()) return std::nullopt;
  const auto most = std::ranges::max_element(strays_near, {}, [](const auto& near) { return near.size(); });
  const Layer& layer = layers[most - strays_near.begin()];
  std::ranges::sort(*most);
  const float middle = (*most)[most->size() / 2];
  const auto is_there = [&](float across) { return std::abs(across - middle) <= reach_of(layer); };
  if (2 * static_cast<std::size_t>(std::ranges::count_if(*most, is_there)) <= strays) return std::nullopt;
  const char axis = layer.is_disc() ? 'z' : 'r';
  if (is_there(layer.position))
    return fmt::format("most lie beyond the edge of its layer at {} = {} mm; widen that layer", axis, layer.position);
  return fmt::format("most lie at {0} = {1:.1f} mm, and its nearest layer at {0} = {2}; move that layer, or add one",
                     axis, middle, layer.position);
}

}  // namespace

std::string explain_misfit(const Detector& detector, HitColumns hits) {
  constexpr std::size_t kEnoughToTell = 10'000;
  std::vector<Place> sample;
  float hits_radius = 0;
  for (std::size_t hit = 0; hit < hits.size(); ++hit) {
    const float r = std::hypot(hits.x[hit], hits.y[hit]);
    hits_radius = std::max(hits_radius, r);
    if (hit % (hits.size() / kEnoughToTell + 1) == 0) sample.push_back({r, hits.z[hit]});
  }
  if (auto cause = one_wrong_layer(detector, sample)) return *std::move(cause);

  float detector_radius = 0;
  for (const Layer& layer : detector.layers)
    detector_radius = std::max(detector_radius, layer.is_disc() ? layer.high : layer.position);
  const float ratio = detector_radius / hits_radius;
  const char* advice =
      detector.has_target ? "check --detector" : "check --detector, or make a file with 'sagitta detector infer'";
  if (ratio > 8 && ratio < 13) advice = "they seem to be in cm, and must be in mm";
  if (ratio > 800 && ratio < 1300) advice = "they seem to be in m, and must be in mm";
  return fmt::format("they reach r = {:.4g} and the detector {:.4g} mm; {}", hits_radius, detector_radius, advice);
}

}  // namespace sagitta
