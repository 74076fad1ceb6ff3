#pragma once

#include <functional>
#include <span>
#include <string>

#include "common/event/event.hpp"
#include "io/acts/geometry.hpp"

namespace sagitta::calibration {

using Remark = std::function<void(const std::string&)>;

struct ImportedDetector {
  Detector detector;        ///< without a field, and with guesses for its material and beam
  bool has_errors = false;  ///< the geometry, the digitization or the events state every sensor's resolutions
  bool has_pitches = false;
};

/// Modules of one volume that are alike share a sensor. Its errors, and the layers' resolutions in time, come from
/// the variances that the events state. Parallel modules that all lie behind the origin are a telescope, which is
/// turned so that its beam runs along z. Throws SettingsError and EventError.
ImportedDetector detector_of(acts::Geometry geometry, std::span<const std::shared_ptr<const Hits>> events,
                             const Remark& remark);

}  // namespace sagitta::calibration
