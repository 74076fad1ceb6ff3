// How events are batched for a GPU.
#pragma once

#include <chrono>
#include <cstddef>

namespace sagitta::cuda {

struct CudaConfig {
  /// A batch is cut into up to so many parts. The host works on some while others are in the kernels or on the bus, and
  /// the short lists of one stage do not leave the card idle.
  static constexpr std::size_t kSlots = 6;
  static constexpr std::size_t kMostEventsPerLaunch = 4096;  // a grid has at most 65,535 rows
  /// Enough to outweigh the cost of launching some seventy kernels.
  static constexpr std::size_t kLeastHitsPerLaunch = 400'000;
  static constexpr std::size_t kMostHitsPerLaunch = 2'000'000;
  /// An event's lists have a least capacity, which takes the memory of so many hits.
  static constexpr std::size_t kHitsPerEvent = 1000;
  /// No event waits much longer than this for the others of its batch.
  static constexpr std::chrono::duration<double> kLatencyBudget = std::chrono::milliseconds(20);

  /// After so long, whatever took the memory may have gone.
  static constexpr std::chrono::minutes kShortage{5};
};

}  // namespace sagitta::cuda
