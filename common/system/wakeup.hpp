#pragma once

#include <chrono>
#include <span>

namespace sagitta {

using Clock = std::chrono::steady_clock;

/// Lets one thread end another's wait among file descriptors.
class Wakeup {
 public:
  Wakeup();
  Wakeup(const Wakeup&) = delete;
  Wakeup& operator=(const Wakeup&) = delete;
  Wakeup(Wakeup&&) = delete;
  Wakeup& operator=(Wakeup&&) = delete;
  ~Wakeup();

  void ring() const;
  /// Returns when rung, when one of the other descriptors is readable, on a signal, or after the timeout.
  void wait(Clock::duration timeout, std::span<const int> others = {}) const;

 private:
  int descriptor_;
};

}  // namespace sagitta
