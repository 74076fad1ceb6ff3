#pragma once

#include <unordered_map>
#include <vector>

#include "common/event/reconstructor.hpp"
#include "common/system/copy_threads.hpp"
#include "common/wire/payload.hpp"
#include "proto/cluster.pb.h"

namespace sagitta::worker {

/// Writes each result once: into its event's slot if it fits there, and else into a frame of the report.
class ResultPacker {
 public:
  void set_room(std::uint64_t event, std::uint64_t stream, WritableBytes room) {
    rooms_[event] = {stream, std::move(room)};
  }
  void close(std::uint64_t stream);
  void add(const std::vector<Answer>& answers, proto::Report& report, Payload& payload);

 private:
  struct Room {
    std::uint64_t stream = 0;
    WritableBytes bytes;
  };

  std::unordered_map<std::uint64_t, Room> rooms_;
  CopyThreads threads_;
};

}  // namespace sagitta::worker
