#pragma once

#include <condition_variable>
#include <deque>
#include <latch>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "common/model/credit.hpp"
#include "common/system/wakeup.hpp"
#include "worker/cores.hpp"
#include "worker/cpu/cpu_device.hpp"
#include "worker/device_choice.hpp"

namespace sagitta::worker {

struct Task {
  std::uint64_t id;
  std::shared_ptr<const tracking::Plan> plan;
  HitColumns hits;
  std::shared_ptr<const void> owner;  ///< keeps the hits alive
};

struct DeviceWork {
  std::uint64_t events = 0;
  Clock::duration busy{};
  tracking::Detours detours;
};

/// The devices of one machine, each with a bound thread and a queue, and the first stage of the gather.
///
/// A device that runs out of work takes from the longest queue, so a slow one holds no fast one up. One that fails
/// is retired, and its core takes its place. A large event that finds cores idle borrows them.
class Node {
 public:
  /// Rings `wakeup` when answers are due. The cores and the wakeup must outlive the node.
  Node(const std::vector<DeviceOpener>& openers, const Cores& cores, const Wakeup& wakeup);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  Node(Node&&) = delete;
  Node& operator=(Node&&) = delete;
  ~Node();

  /// Enough that each device's next events are here while it works on these.
  [[nodiscard]] Load credit() const;
  [[nodiscard]] std::vector<std::string> device_names() const;
  [[nodiscard]] int devices_retired() const;
  /// What each device has done so far.
  [[nodiscard]] std::vector<DeviceWork> device_work() const;

  void submit(std::vector<Task> tasks);
  /// The answers of all devices together. They are held back for a moment while the devices have plenty to do.
  std::vector<Answer> gather();

  /// Charges `elapsed` to the events being worked on, and stops those that pass `budget`.
  /// Returns the longest that any device has been on its events.
  Clock::duration charge_time(Clock::duration elapsed, Clock::duration budget);

 private:
  struct Lane {
    std::unique_ptr<tracking::Device> device;
    cpu::CpuDevice spare;  ///< for what a GPU cannot do
    std::vector<int> cores;
    int threads = 1;
    std::deque<Task> queue;
    std::condition_variable has_work;
    Clock::duration time_spent{};
    DeviceWork work;
    bool is_busy = false;
    bool is_lent = false;  ///< its core helps another lane
    std::jthread thread;

    void set_out_of_time(bool is_out) { device->set_out_of_time(is_out), spare.set_out_of_time(is_out); }
  };

  void serve(int index, const DeviceOpener& opener, std::latch& opened);
  std::vector<Task> take_batch(Lane& lane);
  std::vector<int> borrow_lanes(const Lane& borrower, const std::vector<Task>& batch);
  std::vector<Outcome> reconstruct(int index, const std::vector<Task>& batch, const std::vector<int>& helpers,
                                   tracking::Detours& detours);
  Outcome reconstruct_alone(Lane& lane, const Task& task, tracking::Detours& detours);
  void retire(Lane& lane, const char* cause);
  void wake_idle_lanes();
  [[nodiscard]] bool answers_are_due() const;

  const Cores& cores_;
  const Wakeup& wakeup_;
  mutable std::mutex mutex_;
  std::size_t queued_ = 0;
  std::vector<Answer> answers_;
  Clock::time_point first_answer_;
  bool has_rung_ = false;
  int retired_ = 0;

  bool has_core_for_each_ = false;
  bool is_closing_ = false;
  std::vector<Lane> lanes_;
};

}  // namespace sagitta::worker
