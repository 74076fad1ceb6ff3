#include "common/detector/layer_index.hpp"

#include <cmath>
#include <numeric>

#include "common/detector/hit_margin.hpp"

namespace sagitta {

float RadialPoint::distance(const Layer& layer) const {
  return std::abs(across(layer) - layer.position) +
         std::max({layer.low - along(layer), along(layer) - layer.high, 0.0F});
}

float half_depth(const Layer& layer) { return layer.thickness / 2 + hit_margin(layer, !layer.is_disc()); }

LayerIndex::LayerIndex(const std::vector<Layer>& layers) : layers_(&layers) {
  std::vector<int> order(layers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int layer) { return layers[layer].position; });
  for (const int layer : order) {
    Row& row = layers[layer].is_disc() ? discs_ : barrels_;
    row.positions.push_back(layers[layer].position);
    row.layers.push_back(layer);
    row.deepest = std::max(row.deepest, half_depth(layers[layer]));
  }
}

std::size_t LayerIndex::Row::first_from(float position) const {
  return std::ranges::lower_bound(positions, position) - positions.begin();
}

int LayerIndex::layer_at(RadialPoint hit) const {
  int found = kNone;
  const auto rank = [&](const Layer& layer) { return std::pair(!layer.is_live(), hit.distance(layer)); };
  const auto consider = [&](int index) {
    const Layer& layer = (*layers_)[index];
    const float margin = hit_margin(layer, layer.is_disc());
    if (std::abs(hit.across(layer) - layer.position) > half_depth(layer) || hit.along(layer) < layer.low - margin ||
        hit.along(layer) > layer.high + margin)
      return;
    if (found == kNone || rank(layer) < rank((*layers_)[found])) found = index;
  };
  for_each_between({hit.r - barrels_.deepest, hit.z - discs_.deepest},
                   {hit.r + barrels_.deepest, hit.z + discs_.deepest}, consider);
  return found;
}

}  // namespace sagitta
