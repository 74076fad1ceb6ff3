#pragma once

#include "calibration/import_modules.hpp"
#include "calibration/refine.hpp"

namespace sagitta::calibration {

/// Measures from the events what the geometry has left as guesses: material, the beam, the field's fall-off, and
/// resolutions in space and time where nothing states them. Throws SettingsError and EventError.
MeasuredDetector measure_imported(ImportedDetector imported, std::span<const std::shared_ptr<const Hits>> events,
                                  const TrackFinder& find);

}  // namespace sagitta::calibration
