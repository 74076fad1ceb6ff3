#pragma once

#include <optional>
#include <span>

#include "common/detector/detector.hpp"
#include "common/event/event.hpp"

namespace sagitta::calibration {

/// A solenoid, as Field::solenoid and detector files give one, in mm.
struct Coil {
  float half_length;
  float radius;
  float centre = 0;  ///< its z

  [[nodiscard]] Field field(float tesla) const { return Field::solenoid(tesla, half_length, radius, centre); }
};

/// The coil whose fall-off best explains how the tracks' curvature changes along them, with the detector's field at
/// its centre. Nothing if a uniform field does about as well.
std::optional<Coil> fit_coil(const Detector& detector, std::span<const Hits> events,
                             std::span<const Reconstruction> found);

}  // namespace sagitta::calibration
