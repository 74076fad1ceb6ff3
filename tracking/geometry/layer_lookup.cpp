#include "tracking/geometry/layer_lookup.hpp"

#include <algorithm>
#include <cmath>

#include "common/detector/hit_margin.hpp"
#include "tracking/data/tables.hpp"
#include "tracking/planning/config.hpp"

namespace sagitta::tracking {
namespace {

struct Interval {
  float low, high;

  [[nodiscard]] Interval widened(float by) const { return {low - by, high + by}; }
  [[nodiscard]] float distance(float to) const { return std::max({low - to, to - high, 0.0F}); }
};

/// A layer's place along r or z, and the wider stretch in which its hits may be measured.
struct Footprint {
  Interval core, reach;
};

Footprint footprint(const Layer& layer, bool along_r) {
  const bool is_normal = along_r != layer.is_disc();
  const Interval core = is_normal ? Interval{layer.position, layer.position}.widened(layer.thickness / 2)
                                  : Interval{layer.low, layer.high};
  return {core, core.widened(hit_margin(layer, along_r))};
}

/// Cuts an axis wherever the answer may change. Returns each band's middle and fills in each step's band.
std::vector<float> cut_axis(std::vector<Footprint> prints, float start, float steps_per_mm, std::vector<int>& band) {
  std::vector<bool> is_cut(band.size());
  const auto cut_at = [&](float where) {
    is_cut[std::clamp<long>(std::lround((where - start) * steps_per_mm), 1, std::ssize(band) - 1)] = true;
  };
  std::ranges::sort(prints, {}, [](const Footprint& print) { return print.core.low; });
  for (std::size_t i = 0; i < prints.size(); ++i) {
    cut_at(prints[i].reach.low);
    cut_at(prints[i].reach.high);
    if (i > 0 && prints[i].reach.low < prints[i - 1].reach.high)
      cut_at((prints[i - 1].core.high + prints[i].core.low) / 2);
  }
  std::vector<float> middles;
  std::size_t band_start = 0;
  for (std::size_t step = 0; step <= band.size(); ++step) {
    if (step == band.size() || is_cut[step]) {
      middles.push_back(start + static_cast<float>(band_start + step) / 2 / steps_per_mm);
      band_start = step;
    }
    if (step < band.size()) band[step] = static_cast<int>(middles.size());
  }
  return middles;
}

}  // namespace

LayerBands band_layers(const Detector& detector) {
  std::vector<Footprint> along_r;
  std::vector<Footprint> along_z;
  float r_max = 0;
  float z_max = 0;
  for (const Layer& layer : detector.layers) {
    along_r.push_back(footprint(layer, true));
    along_z.push_back(footprint(layer, false));
    r_max = std::max(r_max, along_r.back().reach.high);
    z_max = std::max({z_max, along_z.back().reach.high, -along_z.back().reach.low});
  }
  constexpr float kBorder = 4;  // steps without a layer, which take all that lies further out
  LayerBands bands;
  bands.steps_per_mm = PlanningConfig::kLookupSteps / std::max(r_max, z_max);
  bands.z_min = -z_max - kBorder / bands.steps_per_mm;
  bands.r_band.resize(static_cast<std::size_t>(r_max * bands.steps_per_mm + kBorder));
  bands.z_band.resize(static_cast<std::size_t>(2 * (z_max * bands.steps_per_mm + kBorder)));
  const auto r_middles = cut_axis(along_r, 0, bands.steps_per_mm, bands.r_band);
  const auto z_middles = cut_axis(along_z, bands.z_min, bands.steps_per_mm, bands.z_band);
  bands.z_bands = static_cast<int>(z_middles.size());
  for (const float r : r_middles) {
    for (const float z : z_middles) {
      int nearest = kNoLayer;
      float least = INFINITY;
      for (int layer = 0; layer < std::ssize(along_r); ++layer) {
        if (along_r[layer].reach.distance(r) > 0 || along_z[layer].reach.distance(z) > 0) continue;
        const float distance = along_r[layer].core.distance(r) + along_z[layer].core.distance(z);
        if (nearest == kNoLayer) nearest = kDeadLayer;
        if (distance < least && detector.layers[layer].is_live()) nearest = layer, least = distance;
      }
      bands.layer.push_back(nearest);
    }
  }
  return bands;
}

}  // namespace sagitta::tracking
