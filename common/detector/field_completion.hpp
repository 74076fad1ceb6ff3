// What a solenoid's map may leave out, since it follows from the rest.
#pragma once

#include "common/detector/detector.hpp"

namespace sagitta {

/// The map with the sign of Br, if it has only the size as ACTS writes it, and with both halves, if it has one. Throws
/// SettingsError for a half whose mirror image is not the other.
Field completed(const Detector& detector, FieldMap map);

}  // namespace sagitta
