#pragma once

#include <unordered_map>
#include <utility>

#include "common/model/reconstructor.hpp"
#include "worker/node.hpp"

namespace sagitta::worker {

/// Reconstructs on this process's own devices, without MPI or sockets.
class LocalReconstructor : public Reconstructor {
 public:
  /// Throws SettingsError.
  LocalReconstructor(std::shared_ptr<const tracking::Plan> plan, DeviceKind kind, int threads)
      : plan_(std::move(plan)),
        choice_(choose_devices(kind, threads, cores_.count(), {})),
        node_(choice_.openers, cores_, wakeup_),
        credit_(node_.credit()) {}

  [[nodiscard]] const std::string& remark() const { return choice_.remark; }
  [[nodiscard]] std::vector<std::string> device_names() const { return node_.device_names(); }

  [[nodiscard]] bool has_room() const override { return load_.is_within(credit_); }

  void submit(std::uint64_t id, std::shared_ptr<const Hits> hits) override {
    load_.add(weights_[id] = weight_of(hits->size()));
    unsent_.push_back({id, plan_, hits->columns(), hits});
  }

  std::vector<Answer> collect(std::chrono::milliseconds timeout) override {
    node_.submit(std::exchange(unsent_, {}));
    wakeup_.wait(timeout);
    std::vector<Answer> answers = node_.gather();
    for (const Answer& answer : answers) load_.remove(weights_.extract(answer.id).mapped());
    return answers;
  }

  void wake() override { wakeup_.ring(); }

 private:
  std::shared_ptr<const tracking::Plan> plan_;
  Cores cores_{Share{}};
  DeviceChoice choice_;
  Wakeup wakeup_;
  Node node_;
  Load credit_;
  Load load_;
  std::vector<Task> unsent_;
  std::unordered_map<std::uint64_t, std::size_t> weights_;
};

}  // namespace sagitta::worker
