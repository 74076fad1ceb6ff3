#pragma once

#include <condition_variable>
#include <deque>
#include <latch>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "common/event/flow_control.hpp"
#include "common/event/reconstructor.hpp"
#include "common/system/wakeup.hpp"
#include "tracking/backends/cpu/cpu_device.hpp"
#include "worker/cores.hpp"
#include "worker/device_choice.hpp"
#include "worker/fair_queue.hpp"

namespace sagitta::worker {

struct DeviceWork {
  std::uint64_t events = 0;
  Clock::duration busy{};
  tracking::FallbackCounts fallbacks;
};

/// The devices of one machine, each with a bound thread, and the first stage of the gather.
///
/// A device that is free takes the events whose turn it is, so a slow one holds no fast one up. One that fails is
/// retired, and its core takes its place. A large event that finds cores idle borrows them. A long event pauses while
/// its core is owed to another stream.
class Node {
 public:
  /// Rings `wakeup` when answers are due. The cores and the wakeup must outlive the node.
  Node(const std::vector<DeviceOpener>& openers, const Cores& cores, const Wakeup& wakeup);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  Node(Node&&) = delete;
  Node& operator=(Node&&) = delete;
  ~Node();

  /// Enough of one stream that each device's next events are here while it works on these.
  [[nodiscard]] Load credit() const;
  [[nodiscard]] std::vector<std::string> device_names() const;
  [[nodiscard]] int devices_retired() const;
  /// What each device has done so far.
  [[nodiscard]] std::vector<DeviceWork> device_work() const;

  void submit(std::vector<Task> tasks);
  /// Drops the stream's waiting events and stops those that have begun. Those that are not done get no answer.
  void cancel(std::uint64_t stream);
  /// The answers of all devices together. They are held back for a moment while the devices have plenty to do.
  std::vector<Answer> gather();

  /// Charges `elapsed` to the events being worked on, and stops those that pass `budget`; a pause costs none of it.
  /// Streams take turns on a core no more often than this is called.
  /// Returns the longest that any device has been on its events.
  Clock::duration charge_time(Clock::duration elapsed, Clock::duration budget);

 private:
  struct Slot;

  /// A thread and its device. That of a paused event keeps the event's state, and its slot gets another.
  struct Runner {
    int number = 0;
    std::unique_ptr<tracking::Device> device;
    cpu::CpuDevice fallback;  ///< for what a GPU cannot do
    Slot* slot = nullptr;     ///< that it runs on, or last ran on
    std::vector<Task> batch;  ///< of one stream; empty while it is idle
    std::vector<Slot*> helpers;
    std::vector<Slot*> bound_helpers;  ///< on whose cores its OpenMP threads are; only its own thread uses this
    std::condition_variable has_work;
    Clock::duration time_spent{};
    Clock::time_point began, counted_until;
    std::jthread thread;

    void set_out_of_time(bool is_out) { device->set_out_of_time(is_out), fallback.set_out_of_time(is_out); }
  };

  /// A GPU with its cores, or a core.
  struct Slot {
    DeviceOpener opener;
    std::vector<int> cores;
    Runner* runner = nullptr;
    DeviceWork work;
    bool is_lent = false;  ///< its core helps another slot

    [[nodiscard]] bool is_busy() const { return !runner->batch.empty(); }
    [[nodiscard]] bool is_free() const { return !is_busy() && !is_lent; }
    [[nodiscard]] bool is_cpu() const { return runner->device->batch_hits() == 0; }
  };

  // These need the mutex.
  Runner& add_runner(Slot& slot, std::shared_ptr<std::latch> opened);
  void fill_slots(Clock::time_point now);
  void fill(Slot& slot, Clock::time_point now);
  void take_batch(Runner& runner, FairQueue::Stream& stream);
  void borrow_slots(Runner& borrower);
  static void return_slots(Runner& borrower);
  void take_turns(Clock::time_point now);
  Slot* slot_to_pause_for(const FairQueue::Stream& waiting, Clock::time_point now);
  /// False if no thread can be had to take its place.
  bool pause(Slot& slot);
  void assign(Runner& runner, Slot& slot);
  void set_aside(Runner& runner);
  void count_time(Runner& runner, Clock::time_point now);
  void finish(Runner& runner, std::vector<Outcome> outcomes, const tracking::FallbackCounts& fallbacks);

  // These run on a runner's thread.
  void serve(Runner& runner, std::latch* opened);
  std::vector<Outcome> reconstruct(Runner& runner, const std::vector<Slot*>& helpers,
                                   tracking::FallbackCounts& fallbacks);
  Outcome reconstruct_alone(Runner& runner, const Task& task, tracking::FallbackCounts& fallbacks);
  void retire(Runner& runner, const char* cause);

  const Cores& cores_;
  const Wakeup& wakeup_;
  mutable std::mutex mutex_;
  FairQueue queue_;
  std::size_t paused_hits_ = 0;
  std::vector<Answer> answers_;
  Clock::time_point first_answer_;
  bool answers_are_due_ = false;
  int retired_ = 0;

  bool has_core_for_each_ = false;
  bool is_closing_ = false;
  std::vector<Slot> slots_;
  std::deque<Runner> runners_;
  std::vector<Runner*> idle_runners_;  ///< that have no slot
};

}  // namespace sagitta::worker
