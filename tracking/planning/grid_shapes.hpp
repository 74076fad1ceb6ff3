// How a layer is cut into about so many bins.
#pragma once

#include <vector>

#include "tracking/data/workspace.hpp"
#include "tracking/planning/windows.hpp"

namespace sagitta::tracking {

/// For each layer, the phi bins that suit its seeding windows.
std::vector<float> phi_bins_for(const WindowTable& table, int layer_count);

LayerGrid cylindrical_grid(const Layer& layer, const HitModel& model, float natural_phi_bins, float bins);
LayerGrid planar_grid(const Layer& layer, const BeamSpot& target, float bins);

}  // namespace sagitta::tracking
