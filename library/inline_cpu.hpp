#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "tracking/backends/cpu/cpu_device.hpp"

namespace sagitta {

/// Does an event on the caller's thread, which saves waking another and being woken: a tenth of a small event's time.
/// The caller cannot be interrupted meanwhile, so it gives up on an event that turns out to be slow.
class InlineCpu : private cpu::CpuDevice {
 public:
  static constexpr std::chrono::milliseconds kTick{200};
  static constexpr std::chrono::duration<double> kLongestAttempt = 2 * kTick;

  /// Nothing if it gave up.
  std::optional<Outcome> attempt(const std::shared_ptr<const tracking::Plan>& plan, HitColumns hits) {
    ++attempts_;
    set_out_of_time(false);
    Outcome outcome = std::move(reconstruct(plan, std::span(&hits, 1)).front());
    if (out_of_time() && std::holds_alternative<EventError>(outcome)) return std::nullopt;
    return outcome;
  }

 private:
  void watch(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    for (std::uint64_t seen = attempts_; !stop.stop_requested(); seen = attempts_) {
      never.wait_for(lock, stop, kTick, [] { return false; });
      if (attempts_ == seen) set_out_of_time(true);
    }
  }

  std::atomic<std::uint64_t> attempts_ = 0;
  std::jthread watcher_{[this](const std::stop_token& stop) { watch(stop); }};
};

}  // namespace sagitta
