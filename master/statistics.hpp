#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/event/event_batch.hpp"
#include "common/system/wakeup.hpp"
#include "proto/cluster.pb.h"

namespace sagitta::master {

/// An answered event.
struct SampledEvent {
  std::string stream;
  SharedHits hits;
  proto::Result result;
};

/// What the master counts for its monitor, beyond the status. Nothing here takes time for each hit or track.
struct Statistics {
  Statistics();

  void note_answer(Clock::duration waited, std::size_t hit_count, const proto::Result& result);
  /// Adds the counts that a worker has made since its last report.
  void merge(const proto::Histogram& more);

  std::uint64_t hits = 0;
  std::uint64_t tracks = 0;
  std::uint64_t events_accepted = 0;  ///< by any trigger line
  proto::Histogram latency;           ///< seconds from an event's arrival to its result's
  std::vector<proto::Histogram> track_histograms;
  std::shared_ptr<const SampledEvent> sample;  ///< may be null
};

/// The service at one moment.
struct Overview {
  struct Node {
    std::size_t events_held = 0;
    std::vector<proto::DeviceWork> devices;  ///< in the order of the status's, once the worker has reported them
  };

  proto::Status status;
  std::vector<Node> nodes;                ///< one for each of the status's workers
  std::vector<std::uint64_t> stream_ids;  ///< one for each of its streams, whose names need not differ
  std::size_t events_queued = 0;          ///< that no worker has yet
  bool is_ready = false;                  ///< a new stream would be served
  Statistics statistics;
};

}  // namespace sagitta::master
