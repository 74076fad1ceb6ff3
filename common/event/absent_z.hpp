#pragma once

#include <algorithm>
#include <cmath>
#include <span>

namespace sagitta {

/// The z of hits that were given without one. It counts as 0, and unlike a flag it stays with the hits in arrays and
/// messages until they meet a detector.
inline constexpr float kAbsentZ = -0.0F;

inline bool is_absent(std::span<const float> z) {
  return !z.empty() && std::ranges::all_of(z, [](float value) { return value == 0 && std::signbit(value); });
}

}  // namespace sagitta
