#pragma once

#include <memory>

#include "common/system/wakeup.hpp"
#include "proto/cluster.pb.h"

namespace sagitta::master {

/// The service at one moment.
struct Overview {
  proto::Figures figures;
  bool is_ready = false;                        ///< a new stream would be served
  std::shared_ptr<const proto::Sample> sample;  ///< may be null
};

/// With nothing counted.
proto::Figures new_figures();
/// It takes no time for each hit or track.
void count_answer(Clock::duration waited, std::size_t hit_count, const proto::Result& result, proto::Figures& figures);
/// Adds the counts of a track histogram.
void add(const proto::Histogram& more, proto::Figures& figures);
/// Adds another master's figures. A feeder's streams at several masters become one.
void add(const proto::Figures& more, proto::Figures& figures);

}  // namespace sagitta::master
