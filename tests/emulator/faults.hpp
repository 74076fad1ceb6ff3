#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace sagitta::emulator {

/// A hit with this x makes the emulated GPU fail for good, and one with the other kills the process.
inline constexpr float kFailingX = 12345.678F;
inline constexpr float kCrashingX = 23456.789F;

/// How the emulated machine is, and what has been asked of it.
struct Machine {
  std::atomic<int> gpus = 2;
  std::atomic<std::size_t> largest_allocation = SIZE_MAX;  ///< of device memory; a larger one fails
  std::atomic<bool> next_launch_lacks_memory = false;
  std::atomic<int> wrong_gpu = -1;       ///< flips a bit of what it sends to the host
  std::atomic<int> stalled_gpu = -1;     ///< finishes nothing until this changes, and is notified
  std::atomic<unsigned> order_seed = 1;  ///< of the threads and blocks of new streams

  std::atomic<bool> is_stalling = false;
  std::atomic<std::size_t> allocations = 0;
  std::atomic<std::size_t> uploads = 0;
  std::atomic<std::size_t> downloads = 0;
  std::atomic<std::size_t> waits = 0;
  std::atomic<int> busy_streams = 0;
  std::atomic<int> most_busy_streams = 0;
};

Machine& machine();

}  // namespace sagitta::emulator
