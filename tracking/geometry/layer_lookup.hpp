#pragma once

#include <vector>

#include "common/detector/detector.hpp"

namespace sagitta::tracking {

/// The contents of a LayerLookup.
struct LayerBands {
  std::vector<int> r_band, z_band, layer;
  float steps_per_mm = 0;
  float z_min = 0;
  int z_bands = 0;
};

/// A hit belongs to a layer if it lies within the layer's thickness and errors. Space that two layers could claim
/// goes to the nearer.
LayerBands band_layers(const Detector& detector);

}  // namespace sagitta::tracking
