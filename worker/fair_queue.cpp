#include "worker/fair_queue.hpp"

#include <algorithm>

namespace sagitta::worker {
namespace {

/// Seconds that a stream must be behind before another pauses for it. A switch costs about 0.1 ms of cache misses.
constexpr double kSlice = 0.01;
/// Seconds of lead for a stream that has had nothing waiting. It is more than a slice, so that it is served at once.
constexpr double kHeadStart = 2 * kSlice;

}  // namespace

void FairQueue::push(Task task) {
  Stream& stream = streams_[task.stream];
  stream.priority = task.priority;
  if (!stream.is_waiting()) stream.used = std::max(stream.used, starting_point_);
  stream.tasks.push_back(std::move(task));
}

FairQueue::Stream* FairQueue::next(bool can_resume) {
  Stream* next = nullptr;
  for (auto& [id, stream] : streams_) {
    if (can_resume ? !stream.is_waiting() : stream.tasks.empty()) continue;
    if (next == nullptr || stream.used < next->used) next = &stream;
  }
  return next;
}

FairQueue::Stream* FairQueue::find(std::uint64_t stream) {
  const auto entry = streams_.find(stream);
  return entry == streams_.end() ? nullptr : &entry->second;
}

void FairQueue::charge(std::uint64_t stream, Clock::duration time) {
  Stream* const charged = find(stream);
  if (charged == nullptr) return;
  charged->used += std::chrono::duration<double>(time).count() / (charged->priority * devices_);
  // An idle stream may lag only because it wants less than its share, so it is no measure for others. Nor is one that
  // waits because it is ahead: it must keep its debt while those behind it are served.
  const Stream* waiting = next(true);
  const Stream& measure = waiting != nullptr && waiting->used < charged->used ? *waiting : *charged;
  starting_point_ = std::max(starting_point_, measure.used - kHeadStart / measure.priority);
}

bool FairQueue::must_yield(const Stream& running, const Stream& waiting) {
  return running.used - waiting.used > kSlice / std::max(running.priority, waiting.priority);
}

}  // namespace sagitta::worker
