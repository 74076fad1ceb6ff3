// Modules whose strips cross at a small angle, and so together give both coordinates.
#pragma once

#include <vector>

#include "common/detector/detector.hpp"

namespace sagitta::tracking {

/// For each module the row of its partner, or -1.
std::vector<int> stereo_partners(const Detector& detector);

/// Gives the layers of such pairs the errors of their space points, for tracks down to `min_pt`.
void sharpen_stereo_layers(Detector& detector, std::span<const int> partners, float min_pt);

}  // namespace sagitta::tracking
