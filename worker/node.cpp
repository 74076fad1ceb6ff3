#include "worker/node.hpp"

#include <omp.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

namespace sagitta::worker {
namespace {

/// A thread pays for its start with about so many hits.
constexpr std::size_t kHitsPerHelper = 25'000;
constexpr std::size_t kMostHelpers = 7;
constexpr std::chrono::milliseconds kLongestHold{2};

bool is_cpu(const tracking::Device& device) { return device.batch_hits() == 0; }

}  // namespace

Node::Node(const std::vector<DeviceOpener>& openers, const Cores& cores, const Wakeup& wakeup)
    : cores_(cores), wakeup_(wakeup), lanes_(openers.size()) {
  std::vector<CoreWish> wishes;
  int threads = 0;
  for (const DeviceOpener& opener : openers) {
    wishes.push_back({opener.cores, cores.near(opener.pci_address)});
    threads += opener.cores;
  }
  has_core_for_each_ = cores.has_one_for_each(threads);
  auto granted = grant(wishes, cores.count());
  const auto opened = std::make_shared<std::latch>(std::ssize(openers));
  for (int index = 0; index < std::ssize(openers); ++index) {
    lanes_[index].cores = std::move(granted[index]);
    lanes_[index].threads = openers[index].cores;
    lanes_[index].thread =
        std::jthread([this, index, opener = openers[index], opened] { serve(index, opener, *opened); });
  }
  opened->wait();
}

Node::~Node() {
  {
    const std::scoped_lock lock(mutex_);
    is_closing_ = true;
    for (Lane& lane : lanes_) {
      lane.set_out_of_time(true);
      lane.has_work.notify_one();
    }
  }
  for (Lane& lane : lanes_) lane.thread.join();
}

Load Node::credit() const {
  constexpr Load kPerDevice{3, std::size_t{384} << 10};
  const std::scoped_lock lock(mutex_);
  Load credit;
  for (const Lane& lane : lanes_)
    credit.add(
        Load{kPerDevice.events, is_cpu(*lane.device) ? kPerDevice.bytes : 2 * tracking::kMostBatchHits * kBytesPerHit});
  return credit;
}

std::vector<std::string> Node::device_names() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> names(lanes_.size());
  std::ranges::transform(lanes_, names.begin(), [](const Lane& lane) { return lane.device->name(); });
  return names;
}

int Node::devices_retired() const {
  const std::scoped_lock lock(mutex_);
  return retired_;
}

std::vector<DeviceWork> Node::device_work() const {
  const std::scoped_lock lock(mutex_);
  std::vector<DeviceWork> work(lanes_.size());
  std::ranges::transform(lanes_, work.begin(), &Lane::work);
  return work;
}

void Node::submit(std::vector<Task> tasks) {
  if (tasks.empty()) return;
  const std::scoped_lock lock(mutex_);
  for (Task& task : tasks) {
    // A queue is as long as the batches that it holds.
    const auto backlog = [&](const Lane& lane) {
      const std::size_t per_batch = std::max<std::size_t>(lane.device->batch_hits() / (task.hits.size() + 1), 1);
      return lane.queue.size() / per_batch + (lane.is_busy || lane.is_lent ? 1 : 0);
    };
    std::ranges::min_element(lanes_, {}, backlog)->queue.push_back(std::move(task));
    ++queued_;
  }
  wake_idle_lanes();
}

void Node::wake_idle_lanes() {
  for (Lane& lane : lanes_) {
    if (!lane.is_busy && !lane.queue.empty()) lane.has_work.notify_one();
  }
}

bool Node::answers_are_due() const {
  // Once as many are done as are waiting, the sender needs its credit back to keep the devices fed.
  return !answers_.empty() && (answers_.size() >= queued_ || Clock::now() - first_answer_ > kLongestHold);
}

std::vector<Answer> Node::gather() {
  const std::scoped_lock lock(mutex_);
  has_rung_ = false;
  if (!answers_are_due()) return {};
  return std::exchange(answers_, {});
}

Clock::duration Node::charge_time(Clock::duration elapsed, Clock::duration budget) {
  const std::scoped_lock lock(mutex_);
  Clock::duration longest{};
  for (Lane& lane : lanes_) {
    if (!lane.is_busy) continue;
    if (lane.time_spent > budget) lane.set_out_of_time(true);
    longest = std::max(longest, lane.time_spent += elapsed);
  }
  return longest;
}

std::vector<Task> Node::take_batch(Lane& lane) {
  std::vector<Task> batch;
  for (std::size_t hits = 0; queued_ > 0 && (batch.empty() || hits < lane.device->batch_hits()); --queued_) {
    std::deque<Task>& queue =
        lane.queue.empty()
            ? std::ranges::max_element(lanes_, {}, [](const Lane& other) { return other.queue.size(); })->queue
            : lane.queue;
    if (!batch.empty() && queue.front().plan != batch.front().plan) break;
    hits += queue.front().hits.size() + 1;
    batch.push_back(std::move(queue.front()));
    queue.pop_front();
  }
  return batch;
}

std::vector<int> Node::borrow_lanes(const Lane& borrower, const std::vector<Task>& batch) {
  std::vector<int> helpers;
  if (queued_ > 0 || !is_cpu(*borrower.device) || !has_core_for_each_ || borrower.threads > 1) return helpers;
  const std::size_t wanted = std::min(batch.front().hits.size() / kHitsPerHelper, kMostHelpers);
  for (int index = 0; index < std::ssize(lanes_) && helpers.size() < wanted; ++index) {
    Lane& lane = lanes_[index];
    if (lane.is_busy || lane.is_lent || !is_cpu(*lane.device)) continue;
    lane.is_lent = true;
    helpers.push_back(index);
  }
  return helpers;
}

void Node::retire(Lane& lane, const char* cause) {
  spdlog::error("{}, and its cores take its work: {}",
                lane.device ? lane.device->name() + " is retired" : "a GPU is left out", cause);
  std::unique_ptr<tracking::Device> device = std::make_unique<cpu::CpuDevice>();
  const std::scoped_lock lock(mutex_);
  std::swap(lane.device, device);
  ++retired_;
}

Outcome Node::reconstruct_alone(Lane& lane, const Task& task, tracking::Detours& detours) {
  for (tracking::Device* device : {lane.device.get(), static_cast<tracking::Device*>(&lane.spare)}) {
    try {
      return std::move(device->reconstruct(task.plan, std::span(&task.hits, 1)).front());
    } catch (const tracking::DeviceError& error) {
      retire(lane, error.what());
    } catch (const std::bad_alloc&) {
      if (is_cpu(*device)) break;
    }
    ++detours.events_on_cpu;
  }
  return EventError("there is not enough memory for the event");
}

std::vector<Outcome> Node::reconstruct(int index, const std::vector<Task>& batch, const std::vector<int>& helpers,
                                       tracking::Detours& detours) {
  Lane& lane = lanes_[index];
  const int threads = lane.threads + static_cast<int>(helpers.size());
  if (!helpers.empty()) {
    // OpenMP's threads inherit this one's core, so they are moved to the borrowed ones.
#pragma omp parallel num_threads(threads)
    if (omp_get_thread_num() > 0) cores_.bind(lanes_[helpers[omp_get_thread_num() - 1]].cores);
  }
  lane.device->set_threads(threads);
  if (batch.size() > 1) {
    std::vector<HitColumns> events(batch.size());
    std::ranges::transform(batch, events.begin(), &Task::hits);
    try {
      return lane.device->reconstruct(batch.front().plan, events);
    } catch (const tracking::DeviceError& error) {
      retire(lane, error.what());
      detours.events_on_cpu += batch.size();
    } catch (const std::bad_alloc&) {
      ++detours.batches_split;
    }
  }
  std::vector<Outcome> outcomes(batch.size());
  std::ranges::transform(batch, outcomes.begin(),
                         [&](const Task& task) { return reconstruct_alone(lane, task, detours); });
  return outcomes;
}

void Node::serve(int index, const DeviceOpener& opener, std::latch& opened) {
  Lane& lane = lanes_[index];
  cores_.bind(lane.cores);
  try {
    lane.device = opener.open();
  } catch (const tracking::DeviceError& error) {
    retire(lane, error.what());
  }
  opened.count_down();

  std::unique_lock lock(mutex_);
  while (true) {
    lane.has_work.wait(lock, [&] { return is_closing_ || (queued_ > 0 && !lane.is_lent); });
    if (is_closing_) return;
    std::vector<Task> batch = take_batch(lane);
    lane.is_busy = true;
    lane.time_spent = {};
    lane.set_out_of_time(false);
    const std::vector<int> helpers = borrow_lanes(lane, batch);
    lock.unlock();
    const auto began = Clock::now();
    tracking::Detours detours;
    std::vector<Outcome> outcomes = reconstruct(index, batch, helpers, detours);
    detours += lane.device->take_detours();
    const auto took = Clock::now() - began;
    lock.lock();
    if (detours.batches_split > 0 && lane.work.detours.batches_split == 0)
      spdlog::warn("{} is short of memory, and takes smaller batches", lane.device->name());
    lane.work.events += batch.size();
    lane.work.busy += took;
    lane.work.detours += detours;
    lane.is_busy = false;
    for (const int helper : helpers) {
      lanes_[helper].is_lent = false;
      lanes_[helper].work.busy += took;
    }
    if (!helpers.empty()) wake_idle_lanes();
    if (answers_.empty()) first_answer_ = Clock::now();
    for (std::size_t event = 0; event < batch.size(); ++event)
      answers_.push_back({batch[event].id, std::move(outcomes[event])});
    if (!has_rung_ && answers_are_due()) {
      has_rung_ = true;
      lock.unlock();
      wakeup_.ring();
      lock.lock();
    }
  }
}

}  // namespace sagitta::worker
