#pragma once

#include "common/model/event.hpp"
#include "worker/tracking/device.hpp"

namespace sagitta::tracking {

/// The host's part of an event, the same after every device: order, vertices and the trigger.
Reconstruction conclude(const Plan& plan, HitColumns hits, const RawTracks& raw);

}  // namespace sagitta::tracking
