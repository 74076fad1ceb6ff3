#pragma once

#include "common/detector/detector.hpp"

namespace sagitta {

/// The cylinder around the collisions and the layers.
struct TrackedVolume {
  explicit TrackedVolume(const Detector& detector);

  float radius = 0, z_min = 0, z_max = 0;
};

/// Whether the field is so nearly the same everywhere that the map's size and place do not matter.
bool is_even(const FieldMap& map);

/// Throws SettingsError if the field points the wrong way for the detector, or its map does not match it in size or
/// strength.
void check_field(const Detector& detector, const Field& field);

}  // namespace sagitta
