#pragma once

#include <algorithm>
#include <vector>

#include "common/detector/detector.hpp"

namespace sagitta {

/// A position without its azimuth.
struct RadialPoint {
  float r, z;

  /// The coordinate that the layer's position gives, and the one that its extent gives.
  [[nodiscard]] float across(const Layer& layer) const { return layer.is_disc() ? z : r; }
  [[nodiscard]] float along(const Layer& layer) const { return layer.is_disc() ? r : z; }
  [[nodiscard]] float distance(const Layer& layer) const;
};

/// How far from its middle a layer's hits may be measured.
float half_depth(const Layer& layer);

/// Looks layers up by position. The layers must outlive it.
class LayerIndex {
 public:
  static constexpr int kNone = -1;

  explicit LayerIndex(const std::vector<Layer>& layers);

  /// The layer that a hit belongs to, or kNone.
  [[nodiscard]] int layer_at(RadialPoint hit) const;

  /// Calls `visit(layer)` for the barrels with a radius between those of the points, and likewise for the discs.
  template <class Visit>
  void for_each_between(RadialPoint from, RadialPoint to, Visit visit) const {
    barrels_.for_each_between(from.r, to.r, visit);
    discs_.for_each_between(from.z, to.z, visit);
  }

 private:
  /// The layers of one shape, by position.
  struct Row {
    std::vector<float> positions;
    std::vector<int> layers;
    float deepest = 0;  ///< the largest half_depth

    [[nodiscard]] std::size_t first_from(float position) const;
    template <class Visit>
    void for_each_between(float from, float to, Visit& visit) const {
      for (std::size_t i = first_from(std::min(from, to)); i < layers.size() && positions[i] <= std::max(from, to); ++i)
        visit(layers[i]);
    }
  };

  const std::vector<Layer>* layers_;
  Row barrels_, discs_;
};

}  // namespace sagitta
