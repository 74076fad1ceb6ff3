#pragma once

#include <memory>
#include <span>
#include <vector>

#include "common/event/event.hpp"

namespace sagitta::testing {

/// The baseline of tests/benchmark/plain_transform.hpp on the current GPU, as one would first write it: a block sums
/// a row of the 2048 x 2048 accumulator in shared memory, and a second kernel counts the local maxima.
class PlainGpuTransform {
 public:
  PlainGpuTransform();
  PlainGpuTransform(const PlainGpuTransform&) = delete;
  PlainGpuTransform& operator=(const PlainGpuTransform&) = delete;
  PlainGpuTransform(PlainGpuTransform&&) = delete;
  PlainGpuTransform& operator=(PlainGpuTransform&&) = delete;
  ~PlainGpuTransform();

  /// For each event, copies included.
  std::vector<int> count_peaks(std::span<const HitColumns> events);

 private:
  struct Resources;
  std::unique_ptr<Resources> resources_;
};

}  // namespace sagitta::testing
