#pragma once

#include <cstdint>

namespace sagitta::worker {

enum class DeviceKind : std::uint8_t { kAuto, kCpu, kCuda };

}  // namespace sagitta::worker
