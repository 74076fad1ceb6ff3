#include "worker/node.hpp"

#include <omp.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "common/event/limits.hpp"

namespace sagitta::worker {
namespace {

using namespace std::chrono_literals;

/// A thread pays for its start with about so many hits.
constexpr std::size_t kHitsPerHelper = 25'000;
constexpr std::size_t kMostHelpers = 7;
constexpr auto kLongestHold = 2ms;
/// An event is not paused sooner, since most end before that would pay.
constexpr auto kShortEvent = 2ms;
/// Time is counted far more often than this. A longer step means that the process was stopped, by no stream's fault.
constexpr auto kLongestStep = 250ms;
/// A GPU cannot pause, so a shared one takes no more than it does in this time. It is twice a card's own aim, which
/// follows the last batches, whoever's they were.
constexpr std::chrono::duration<double> kGpuTurn = 40ms;

/// An empty event counts too.
std::size_t hits_of(const Task& task) { return task.hits.size() + 1; }

/// A paused event keeps its memory, and a thread, which counts as so many hits.
std::size_t hits_kept_by(const Task& paused) {
  constexpr std::size_t kHitsPerThread = 30'000;
  return std::max(paused.hits.size(), kHitsPerThread);
}

}  // namespace

Node::Node(const std::vector<DeviceOpener>& openers, const Cores& cores, const Wakeup& wakeup)
    : cores_(cores), wakeup_(wakeup), queue_(static_cast<int>(openers.size())), slots_(openers.size()) {
  std::vector<CoreWish> wishes;
  int threads = 0;
  for (const DeviceOpener& opener : openers) {
    wishes.push_back({opener.cores, cores.near(opener.pci_address)});
    threads += opener.cores;
  }
  has_core_for_each_ = cores.has_one_for_each(threads);
  auto granted = cores.grant(wishes);
  const auto opened = std::make_shared<std::latch>(std::ssize(openers));
  for (int index = 0; index < std::ssize(openers); ++index) {
    const std::scoped_lock lock(mutex_);
    Slot& slot = slots_[index];
    slot.opener = openers[index];
    slot.cores = std::move(granted[index]);
    slot.runner = &add_runner(slot, opened);
  }
  opened->wait();
}

Node::~Node() {
  {
    const std::scoped_lock lock(mutex_);
    is_closing_ = true;
    for (Runner& runner : runners_) {
      runner.set_out_of_time(true);
      runner.has_work.notify_one();
    }
  }
  for (Runner& runner : runners_) runner.thread.join();
}

Load Node::credit() const {
  constexpr Load kPerDevice{3, std::size_t{384} << 10};
  const std::scoped_lock lock(mutex_);
  Load credit;
  for (const Slot& slot : slots_)
    credit.add(Load{kPerDevice.events, slot.is_cpu() ? kPerDevice.bytes : 2 * tracking::kMostBatchHits * kBytesPerHit});
  return credit;
}

std::vector<std::string> Node::device_names() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> names(slots_.size());
  std::ranges::transform(slots_, names.begin(), [](const Slot& slot) { return slot.runner->device->name(); });
  return names;
}

int Node::devices_retired() const {
  const std::scoped_lock lock(mutex_);
  return retired_;
}

std::vector<DeviceWork> Node::device_work() const {
  const std::scoped_lock lock(mutex_);
  std::vector<DeviceWork> work(slots_.size());
  std::ranges::transform(slots_, work.begin(), &Slot::work);
  return work;
}

void Node::submit(std::vector<Task> tasks) {
  if (tasks.empty()) return;
  const std::scoped_lock lock(mutex_);
  for (Task& task : tasks) queue_.push(std::move(task));
  take_turns(Clock::now());
}

void Node::cancel(std::uint64_t stream) {
  const std::scoped_lock lock(mutex_);
  queue_.close(stream);
  for (Runner& runner : runners_) {
    if (!runner.batch.empty() && runner.batch.front().stream == stream) runner.set_out_of_time(true);
  }
}

std::vector<Answer> Node::gather() {
  const std::scoped_lock lock(mutex_);
  if (!answers_are_due_ && (answers_.empty() || Clock::now() - first_answer_ <= kLongestHold)) return {};
  answers_are_due_ = false;
  return std::exchange(answers_, {});
}

Clock::duration Node::charge_time(Clock::duration elapsed, Clock::duration budget) {
  const std::scoped_lock lock(mutex_);
  const auto now = Clock::now();
  Clock::duration longest{};
  for (Slot& slot : slots_) {
    if (!slot.is_busy()) continue;
    Runner& runner = *slot.runner;
    count_time(runner, now);
    if (runner.time_spent > budget) runner.set_out_of_time(true);
    longest = std::max(longest, runner.time_spent += elapsed);
  }
  take_turns(now);
  return longest;
}

/// With a latch the thread opens its device and counts down. Without, the device is a CPU and is opened here.
Node::Runner& Node::add_runner(Slot& slot, std::shared_ptr<std::latch> opened) {
  Runner& runner = runners_.emplace_back();
  runner.number = static_cast<int>(runners_.size()) - 1;
  runner.slot = &slot;
  if (!opened) runner.device = slot.opener.open();
  runner.thread = std::jthread([this, &runner, opened = std::move(opened)] { serve(runner, opened.get()); });
  return runner;
}

void Node::fill_slots(Clock::time_point now) {
  for (Slot& slot : slots_) {
    if (slot.is_free()) fill(slot, now);
  }
}

void Node::fill(Slot& slot, Clock::time_point now) {
  FairQueue::Stream* const stream = queue_.next(slot.is_cpu());
  if (stream == nullptr || is_closing_) return;
  if (slot.is_cpu() && !stream->paused.empty()) {
    Runner& paused = runners_[stream->paused.front()];
    stream->paused.pop_front();
    paused_hits_ -= hits_kept_by(paused.batch.front());
    set_aside(*slot.runner);
    assign(paused, slot);
    paused.counted_until = now;
    paused.device->set_paused(false);
    return;
  }
  Runner& runner = *slot.runner;
  take_batch(runner, *stream);
  borrow_slots(runner);
  runner.device->set_threads(slot.opener.cores + static_cast<int>(runner.helpers.size()));
  runner.time_spent = {};
  runner.began = runner.counted_until = now;
  runner.set_out_of_time(false);
  runner.has_work.notify_one();
}

/// Streams never share a batch, so that each pays for its own time, and none fails for another's budget.
void Node::take_batch(Runner& runner, FairQueue::Stream& stream) {
  std::size_t most_hits = runner.device->batch_hits();
  if (queue_.is_shared()) most_hits = std::min(most_hits, stream.hits_per_turn);
  std::size_t hits = 0;
  do {
    hits += hits_of(runner.batch.emplace_back(std::move(stream.tasks.front())));
    stream.tasks.pop_front();
  } while (hits < most_hits && !stream.tasks.empty() && stream.tasks.front().plan == runner.batch.front().plan);
}

void Node::borrow_slots(Runner& borrower) {
  const std::size_t wanted = std::min(borrower.batch.front().hits.size() / kHitsPerHelper, kMostHelpers);
  if (wanted == 0 || !borrower.slot->is_cpu() || !has_core_for_each_ || borrower.slot->opener.cores > 1 ||
      queue_.next(true) != nullptr)
    return;
  for (Slot& slot : slots_) {
    if (borrower.helpers.size() == wanted || !slot.is_free() || !slot.is_cpu()) continue;
    slot.is_lent = true;
    borrower.helpers.push_back(&slot);
  }
}

void Node::return_slots(Runner& borrower) {
  if (borrower.helpers.empty()) return;
  for (Slot* helper : std::exchange(borrower.helpers, {})) helper->is_lent = false;
  borrower.device->set_threads(1);
}

void Node::take_turns(Clock::time_point now) {
  if (queue_.next(true) == nullptr) return;
  fill_slots(now);
  while (const FairQueue::Stream* waiting = queue_.next(true)) {
    Slot* const slot = slot_to_pause_for(*waiting, now);
    if (slot == nullptr) break;
    if (!slot->runner->helpers.empty()) {
      return_slots(*slot->runner);
    } else if (!pause(*slot)) {
      break;
    }
    fill_slots(now);
  }
}

/// That of the stream which is furthest ahead.
Node::Slot* Node::slot_to_pause_for(const FairQueue::Stream& waiting, Clock::time_point now) {
  Slot* found = nullptr;
  double most_used = 0;
  for (Slot& slot : slots_) {
    if (!slot.is_busy() || now - slot.runner->began < kShortEvent || !slot.is_cpu()) continue;
    // A retired GPU's slot may still have its last batch.
    const std::vector<Task>& batch = slot.runner->batch;
    const FairQueue::Stream* running = queue_.find(batch.front().stream);
    if (batch.size() > 1 || running == nullptr || !FairQueue::must_yield(*running, waiting)) continue;
    // Paused events take no more memory than running ones may.
    if (paused_hits_ + hits_kept_by(batch.front()) > slots_.size() * limits::kHitsPerEvent) continue;
    if (found == nullptr || running->used > most_used) found = &slot, most_used = running->used;
  }
  return found;
}

bool Node::pause(Slot& slot) {
  try {
    if (idle_runners_.empty()) idle_runners_.push_back(&add_runner(slot, nullptr));
  } catch (const std::system_error&) {
    runners_.pop_back();
    return false;
  }
  Runner& runner = *slot.runner;
  runner.device->set_paused(true);
  queue_.find(runner.batch.front().stream)->paused.push_back(runner.number);
  paused_hits_ += hits_kept_by(runner.batch.front());
  assign(*idle_runners_.back(), slot);
  idle_runners_.pop_back();
  return true;
}

void Node::assign(Runner& runner, Slot& slot) {
  slot.runner = &runner;
  if (std::exchange(runner.slot, &slot) != &slot) cores_.bind(slot.cores, runner.thread.native_handle());
}

void Node::set_aside(Runner& runner) {
  // Two for each slot keep their memory for the next pause. Making it anew each time would fragment the heap.
  if (const auto kept = 2 * std::ssize(slots_); std::ssize(idle_runners_) >= kept) {
    Runner& older = **(idle_runners_.end() - kept);
    older.device = older.slot->opener.open();
  }
  idle_runners_.push_back(&runner);
}

void Node::count_time(Runner& runner, Clock::time_point now) {
  const Clock::duration time = now - std::exchange(runner.counted_until, now);
  runner.slot->work.busy += time;
  for (Slot* helper : runner.helpers) helper->work.busy += time;
  const auto cost = std::min<Clock::duration>(time, kLongestStep) * (1 + std::ssize(runner.helpers));
  queue_.charge(runner.batch.front().stream, cost);
}

void Node::finish(Runner& runner, std::vector<Outcome> outcomes, const tracking::FallbackCounts& fallbacks) {
  const auto now = Clock::now();
  Slot& slot = *runner.slot;
  const bool was_paused = slot.runner != &runner;  // too near its end to notice, or cancelled since
  FairQueue::Stream* const stream = queue_.find(runner.batch.front().stream);
  if (!was_paused || stream != nullptr) count_time(runner, now);
  if (fallbacks.batches_split > 0 && slot.work.fallbacks.batches_split == 0)
    spdlog::warn("{} is short of memory, and takes smaller batches", runner.device->name());
  slot.work.fallbacks += fallbacks;
  if (stream != nullptr) {
    if (answers_.empty()) first_answer_ = now;
    double hits = 0;
    for (std::size_t event = 0; event < outcomes.size(); ++event) {
      answers_.push_back({runner.batch[event].id, EventResult(std::move(outcomes[event]))});
      hits += static_cast<double>(hits_of(runner.batch[event]));
    }
    slot.work.events += outcomes.size();
    if (!slot.is_cpu()) stream->hits_per_turn = static_cast<std::size_t>(hits * (kGpuTurn / (now - runner.began)));
    // Once as many are done as are waiting, the sender needs its credit back to keep the devices fed. After a long
    // event the next answer is not worth waiting for.
    if (answers_.size() >= stream->tasks.size() || now - std::min(first_answer_, runner.began) > kLongestHold)
      answers_are_due_ = true;
  }
  if (was_paused) {
    if (stream != nullptr) std::erase(stream->paused, runner.number);
    paused_hits_ -= hits_kept_by(runner.batch.front());
    runner.device->set_paused(false);
    runner.batch.clear();
    return set_aside(runner);
  }
  const bool had_helpers = !runner.helpers.empty();
  return_slots(runner);
  runner.batch.clear();
  fill(slot, now);
  if (had_helpers) fill_slots(now);
}

void Node::retire(Runner& runner, const char* cause) {
  spdlog::error("{}, and its cores take its work: {}",
                runner.device ? runner.device->name() + " is retired" : "a GPU is left out", cause);
  const auto open_cpu = [] { return std::make_unique<cpu::CpuDevice>(); };
  std::unique_ptr<tracking::Device> device = open_cpu();
  const std::scoped_lock lock(mutex_);
  std::swap(runner.device, device);
  runner.slot->opener.open = open_cpu;
  ++retired_;
}

Outcome Node::reconstruct_alone(Runner& runner, const Task& task, tracking::FallbackCounts& fallbacks) {
  for (tracking::Device* device : {runner.device.get(), static_cast<tracking::Device*>(&runner.fallback)}) {
    try {
      return std::move(
          device->reconstruct(task.plan, std::span(static_cast<const HitColumns*>(&task.hits), 1)).front());
    } catch (const tracking::DeviceError& error) {
      retire(runner, error.what());
    } catch (const std::bad_alloc&) {
      if (device->batch_hits() == 0) break;
    }
    ++fallbacks.events_on_cpu;
  }
  return EventError("there is not enough memory for the event");
}

std::vector<Outcome> Node::reconstruct(Runner& runner, const std::vector<Slot*>& helpers,
                                       tracking::FallbackCounts& fallbacks) {
  if (!helpers.empty() && std::exchange(runner.bound_helpers, helpers) != helpers) {
    // OpenMP's threads inherit this one's core, so they are moved to the borrowed ones.
#pragma omp parallel num_threads(1 + static_cast<int>(helpers.size()))
    if (omp_get_thread_num() > 0) cores_.bind(helpers[omp_get_thread_num() - 1]->cores);
  }
  const std::vector<Task>& batch = runner.batch;
  if (batch.size() > 1) {
    std::vector<HitColumns> events(batch.size());
    std::ranges::transform(batch, events.begin(), &Task::hits);
    try {
      return runner.device->reconstruct(batch.front().plan, events);
    } catch (const tracking::DeviceError& error) {
      retire(runner, error.what());
      fallbacks.events_on_cpu += batch.size();
    } catch (const std::bad_alloc&) {
      ++fallbacks.batches_split;
    }
  }
  std::vector<Outcome> outcomes(batch.size());
  std::ranges::transform(batch, outcomes.begin(),
                         [&](const Task& task) { return reconstruct_alone(runner, task, fallbacks); });
  return outcomes;
}

void Node::serve(Runner& runner, std::latch* opened) {
  std::unique_lock lock(mutex_);
  const Slot& first_slot = *runner.slot;
  // With OMP_PROC_BIND, OpenMP moves a thread and its team at the start of their first parallel region.
#pragma omp parallel num_threads(first_slot.opener.cores)
  cores_.bind(first_slot.cores);
  if (opened != nullptr) {
    lock.unlock();
    try {
      runner.device = first_slot.opener.open();
    } catch (const tracking::DeviceError& error) {
      retire(runner, error.what());
    }
    opened->count_down();
    lock.lock();
  }
  while (true) {
    runner.has_work.wait(lock, [&] { return is_closing_ || !runner.batch.empty(); });
    if (is_closing_) return;
    const std::vector<Slot*> helpers = runner.helpers;
    lock.unlock();
    tracking::FallbackCounts fallbacks;
    std::vector<Outcome> outcomes = reconstruct(runner, helpers, fallbacks);
    fallbacks += runner.device->take_fallbacks();
    lock.lock();
    const bool has_rung = answers_are_due_;
    finish(runner, std::move(outcomes), fallbacks);
    if (answers_are_due_ && !has_rung) {
      lock.unlock();
      wakeup_.ring();
      lock.lock();
    }
  }
}

}  // namespace sagitta::worker
