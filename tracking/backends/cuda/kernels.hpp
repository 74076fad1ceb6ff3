#pragma once

#include "tracking/backends/cuda/resources.hpp"
#include "tracking/data/workspace.hpp"

namespace sagitta::cuda {

/// A batch's results are packed into one block of words, so that one copy fetches them: a cursor that ends as the
/// block's length, one of these for each event, and then the events' lists in any order.
struct PackedEvent {
  tracking::Counters counters;            ///< `tracks` is as many as are packed
  int tracks, first_hit, hits, clusters;  ///< the words at which these lists start
};

inline constexpr int kWordsPerEvent = sizeof(PackedEvent) / sizeof(int);
inline constexpr int kWordsPerTrack = sizeof(Track) / sizeof(int);

inline constexpr int kWordsPerCluster = sizeof(tracking::RawCluster) / sizeof(int);

/// Events that go through the stages together.
struct Batch {
  const tracking::Job* jobs;  ///< on the device
  int* packed;                ///< on the device
  int events;
  int most_hits;  ///< of any one event
};

/// Puts the whole pipeline on the stream, without waiting. Throws DeviceError.
void enqueue_pipeline(const Batch& batch, const tracking::Tables& tables, const Stream& stream);

}  // namespace sagitta::cuda
