#include "worker/fair_queue.hpp"

#include <algorithm>
#include <limits>

namespace sagitta::worker {
namespace {

/// Seconds that a stream must be behind before another pauses for it. A switch costs about 0.1 ms of cache misses.
constexpr double kSlice = 0.01;
/// Seconds of lead for a stream that has had nothing waiting. It is more than a slice, so that it is served at once.
constexpr double kHeadStart = 2 * kSlice;

}  // namespace

double FairQueue::starting_point() const {
  // A stream that is not waiting may lag only because it wants less than its share, so it is no measure for others.
  const Stream* next = nullptr;
  const Stream* foremost = &streams_.begin()->second;
  for (const auto& [id, stream] : streams_) {
    if (stream.is_waiting() && (next == nullptr || stream.used < next->used)) next = &stream;
    if (stream.used > foremost->used) foremost = &stream;
  }
  const Stream& measure = next != nullptr ? *next : *foremost;
  return measure.used - kHeadStart / measure.priority;
}

void FairQueue::push(Task task) {
  const auto [entry, is_new] = streams_.try_emplace(task.stream);
  Stream& stream = entry->second;
  stream.priority = task.priority;
  if (is_new && streams_.size() > 1) stream.used = std::numeric_limits<double>::lowest();
  if (!stream.is_waiting()) stream.used = std::max(stream.used, starting_point());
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
  if (Stream* found = find(stream))
    found->used += std::chrono::duration<double>(time).count() / (found->priority * devices_);
}

bool FairQueue::must_yield(const Stream& running, const Stream& waiting) {
  return running.used - waiting.used > kSlice / std::max(running.priority, waiting.priority);
}

}  // namespace sagitta::worker
