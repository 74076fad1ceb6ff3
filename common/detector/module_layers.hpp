// The layers that tracks are followed through, as they follow from a table of modules.
#pragma once

#include <vector>

#include "common/detector/detector.hpp"

namespace sagitta {

/// Numbers the modules' layers from 1. A layer is a barrel, a disc, or one ring of inclined modules. Modules whose ids
/// have different volumes or layers, as ACTS counts them, are never in one.
void group_into_layers(ModuleTable& table, bool has_target);

/// A layer for each number that the modules have, with its place, extent and errors, and else as `usual`.
/// Throws SettingsError.
std::vector<Layer> layers_of(const ModuleTable& table, bool has_target, Layer usual);

/// Sets the layer's errors to the root mean square of its hits', for the kind of sensor where that is largest. Along a
/// strip the error is at most `sigma_along_strips`.
void set_layer_errors(const ModuleTable& table, std::span<const Module* const> modules, bool has_target,
                      float sigma_along_strips, Layer& layer);

/// The modules of each of the layers.
std::vector<std::vector<const Module*>> modules_by_layer(const ModuleTable& table, std::span<const Layer> layers);

}  // namespace sagitta
