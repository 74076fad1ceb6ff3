#pragma once

#include "common/detector/detector.hpp"

namespace sagitta {

/// How far outside a layer, along r or along z, a hit may be measured and still belong to it.
inline float hit_margin(const Layer& layer, bool along_r) {
  constexpr float kSlack = 1;  // mm, for positions that a file gives as round numbers
  constexpr float kErrorSigmas = 6;
  const bool is_normal = along_r != layer.is_disc();
  return kSlack + (is_normal ? kErrorSigmas : 2) * (along_r ? layer.sigma_r : layer.sigma_z);
}

}  // namespace sagitta
