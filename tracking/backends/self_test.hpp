#pragma once

#include "tracking/backends/device.hpp"

namespace sagitta::tracking {

/// Has both devices reconstruct a small event. Throws DeviceError unless they find the same tracks, rounding aside.
void check_against(Device& tested, Device& trusted);

}  // namespace sagitta::tracking
