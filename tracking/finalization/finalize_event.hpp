#pragma once

#include "common/event/event.hpp"
#include "tracking/backends/device.hpp"

namespace sagitta::tracking {

/// The host's part of an event, the same after every device: order, vertices and the trigger.
/// The result is unfinished if the control gives up meanwhile.
Reconstruction finalize_event(const Plan& plan, HitColumns hits, const RawTracks& raw, const WorkControl& control);

}  // namespace sagitta::tracking
