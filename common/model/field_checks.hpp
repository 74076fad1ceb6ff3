#pragma once

#include "common/model/detector.hpp"

namespace sagitta {

/// Throws SettingsError if the field points the wrong way for the detector, or its map does not match it in size.
void check_field(const Detector& detector, const Field& field);

}  // namespace sagitta
