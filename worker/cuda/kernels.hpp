#pragma once

#include <cuda_runtime.h>

#include "worker/tracking/workspace.hpp"

namespace sagitta::cuda {

/// Events that go through the stages together.
struct Batch {
  const tracking::Job* jobs;  ///< on the device
  tracking::Tally* tallies;   ///< on the device; each job's is copied there at the end
  int events;
  int most_hits;  ///< of any one event
};

/// Puts the whole pipeline on the stream, without waiting. Throws DeviceError.
void enqueue_pipeline(const Batch& batch, const tracking::Tables& tables, cudaStream_t stream);

}  // namespace sagitta::cuda
