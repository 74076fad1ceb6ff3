#pragma once

#include <atomic>

namespace sagitta::tracking {

/// How other threads steer the events that a device is working on. Any thread may call any function.
class WorkControl {
 public:
  void set_given_up(bool is_given_up) { set(kGivenUp, is_given_up); }
  void set_paused(bool is_paused) { set(kPaused, is_paused); }
  /// A CPU gives up threads within a stage, and takes more at the next.
  void set_threads(int threads) { threads_.store(threads, std::memory_order_relaxed); }

  [[nodiscard]] int threads() const { return threads_.load(std::memory_order_relaxed); }
  /// Long work asks this often, and ends if it is true. It waits while the work is paused and not given up.
  [[nodiscard]] bool gives_up() const { return flags_.load(std::memory_order_relaxed) != 0 && wait_while_paused(); }

 private:
  static constexpr int kGivenUp = 1;
  static constexpr int kPaused = 2;

  void set(int flag, bool is_on);
  /// Returns whether the work is given up.
  [[nodiscard, gnu::cold]] bool wait_while_paused() const;

  std::atomic<int> flags_ = 0;
  std::atomic<int> threads_ = 1;
};

}  // namespace sagitta::tracking
