#pragma once

#include <vector>

#include "tracking/data/tables.hpp"
#include "tracking/geometry/frame.hpp"

namespace sagitta::tracking {

/// One for each layer of the frame's detector.
std::vector<Surface> make_surfaces(const Frame& frame);
void set_material(const Frame& frame, const Layer& layer, Surface& surface);

/// For Tables::first_between.
std::vector<int> first_layers_between(const std::vector<Layer>& layers, bool with_voting);
/// For Tables::group_order.
std::vector<int> seed_group_order(std::span<const Surface> surfaces, int groups);

std::vector<StripAxes> make_strip_axes(const Frame& frame);

}  // namespace sagitta::tracking
