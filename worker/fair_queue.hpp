#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>

#include "common/event/event_batch.hpp"
#include "common/system/wakeup.hpp"
#include "tracking/planning/plan.hpp"

namespace sagitta::worker {

struct Task {
  std::uint64_t id;
  std::shared_ptr<const tracking::Plan> plan;
  SharedHits hits;
  std::uint64_t stream = 0;
  int priority = 1;  ///< the same for all of a stream
};

/// Decides whose turn it is on a node: that of the stream with the least device time for its priority.
/// It has no threads and no clock.
class FairQueue {
 public:
  struct Stream {
    int priority = 1;
    double used = 0;  ///< seconds of the whole node, divided by the priority
    std::deque<Task> tasks;
    std::deque<int> paused;         ///< the node's numbers for events that have begun
    std::size_t hits_per_turn = 0;  ///< that a GPU does in a turn, as of the stream's last batch

    [[nodiscard]] bool is_waiting() const { return !tasks.empty() || !paused.empty(); }
  };

  explicit FairQueue(int devices) : devices_(devices) {}

  void push(Task task);
  /// Null if none is waiting. Paused events count only for a device that `can_resume` them.
  Stream* next(bool can_resume);
  /// Null once it is closed.
  Stream* find(std::uint64_t stream);
  void close(std::uint64_t stream) { streams_.erase(stream); }
  [[nodiscard]] bool is_shared() const { return streams_.size() > 1; }

  /// Counts time that one device has spent on the stream.
  void charge(std::uint64_t stream, Clock::duration time);
  /// Whether `running` is so far ahead that its event should pause for `waiting`.
  static bool must_yield(const Stream& running, const Stream& waiting);

 private:
  int devices_;
  double starting_point_ = 0;  ///< the least `used` of a stream that has had nothing waiting
  std::map<std::uint64_t, Stream> streams_;
};

}  // namespace sagitta::worker
