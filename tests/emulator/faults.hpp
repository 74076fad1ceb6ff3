#pragma once

#include <atomic>
#include <cstddef>

namespace sagitta::emulator {

/// A hit with this x makes the emulated GPU fail for good, and one with the other kills the process.
inline constexpr float kFailingX = 12345.678F;
inline constexpr float kCrashingX = 23456.789F;

/// An allocation of device memory that is larger fails.
std::atomic<std::size_t>& largest_allocation();
std::atomic<std::size_t>& allocations();

}  // namespace sagitta::emulator
