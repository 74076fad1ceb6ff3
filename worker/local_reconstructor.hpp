#pragma once

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "common/event/reconstructor.hpp"
#include "worker/node.hpp"

namespace sagitta::worker {

/// Reconstructs on this process's own devices, without MPI or sockets.
class LocalReconstructor : public Reconstructor {
 public:
  /// An event fails once a device has spent `event_budget` seconds on it. Throws SettingsError.
  LocalReconstructor(std::shared_ptr<const tracking::Plan> plan, DeviceKind kind, int threads, double event_budget)
      : plan_(std::move(plan)),
        budget_(std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(event_budget))),
        choice_(choose_devices(kind, threads, cores_.count(), {})),
        node_(choice_.openers, cores_, wakeup_),
        credit_(node_.credit()) {}

  [[nodiscard]] const std::string& remark() const { return choice_.remark; }
  [[nodiscard]] std::vector<std::string> device_names() const { return node_.device_names(); }

  [[nodiscard]] bool has_room() const override { return load_.is_within(credit_); }

  void submit(std::uint64_t id, SharedHits hits) override {
    load_.add(weights_[id] = weight_of(hits));
    unsent_.push_back({id, plan_, std::move(hits)});
  }

  std::vector<Answer> collect(std::chrono::milliseconds timeout) override {
    charge_time();
    node_.submit(std::exchange(unsent_, {}));
    wakeup_.wait(weights_.empty() ? timeout : std::min<Clock::duration>(timeout, tick_));
    std::vector<Answer> answers = node_.gather();
    for (const Answer& answer : answers) load_.remove(weights_.extract(answer.id).mapped());
    return answers;
  }

  void wake() override { wakeup_.ring(); }

 private:
  static constexpr int kTicksPerBudget = 10;
  static constexpr std::chrono::milliseconds kLongestTick{100};

  /// A longer gap is that of a stopped process or a busy caller, and the event may only just have begun.
  void charge_time() {
    const auto now = Clock::now();
    if (now - last_charged_ < tick_) return;
    node_.charge_time(std::min(now - std::exchange(last_charged_, now), 2 * tick_), budget_);
  }

  std::shared_ptr<const tracking::Plan> plan_;
  Clock::duration budget_;
  Clock::duration tick_ = std::min<Clock::duration>(budget_ / kTicksPerBudget, kLongestTick);
  Clock::time_point last_charged_ = Clock::now();
  Cores cores_{WorkerShare{}};
  DeviceChoice choice_;
  Wakeup wakeup_;
  Node node_;
  Load credit_;
  Load load_;
  std::vector<Task> unsent_;
  std::unordered_map<std::uint64_t, std::size_t> weights_;
};

}  // namespace sagitta::worker
