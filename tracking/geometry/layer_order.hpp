// Straight lines from the beam, which tell the order of the layers and which are neighbours.
#pragma once

#include <optional>
#include <vector>

#include "common/detector/detector.hpp"
#include "tracking/planning/config.hpp"

namespace sagitta::tracking {

struct StraightRay {
  float z0;
  float slope;                         ///< dz/dr
  std::array<float, 2> azimuth{1, 0};  ///< its cosine and sine

  /// The radius at which it crosses the layer, if it does.
  [[nodiscard]] std::optional<float> crossing(const Layer& layer) const {
    const float r = layer.is_disc() ? (layer.position - z0) / slope : layer.position;
    const float v = layer.is_disc() ? r : z0 + slope * r;
    return r > 0 && v >= layer.low && v <= layer.high && layer.outline.holds(r * azimuth[0], r * azimuth[1])
               ? std::optional(r)
               : std::nullopt;
  }
};

/// Azimuths, as cosine and sine, whose rays meet each layer and each overlap of two. One, unless a layer has an
/// outline.
std::vector<std::array<float, 2>> probe_azimuths(const Detector& detector);

/// Discs without a barrel may stand among the collisions, so that tracks go through them both ways. They are then
/// listed by z.
bool is_two_way(const Detector& detector);

/// Strips so long that two of their hits give no direction.
inline bool is_coarse(const Layer& layer) {
  return layer.sigma_along() > PlanningConfig::kCoarseResolution * (layer.is_disc() ? layer.high : layer.position);
}

inline bool can_seed(const Layer& layer) { return layer.is_live() && !is_coarse(layer); }

struct LayerOrder {
  std::vector<Layer> layers;     ///< so that any outgoing track meets them in this order
  std::vector<float> hit_share;  ///< a guess at each layer's share of an event's hits
  int most_crossed = 0;
  int most_live_crossed = 0;
};

LayerOrder order_layers(const Detector& detector);

}  // namespace sagitta::tracking
