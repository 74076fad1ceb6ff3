#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "common/system/wakeup.hpp"

namespace sagitta {

/// Ends the process if it is not fed in time. A thread that is stuck inside MPI cannot be rescued any other way.
class Watchdog {
 public:
  /// Says `complaint`, unless that is empty, and exits with `status`.
  Watchdog(std::chrono::milliseconds timeout, const char* complaint, int status);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  Watchdog(Watchdog&&) = delete;
  Watchdog& operator=(Watchdog&&) = delete;
  ~Watchdog();

  void feed() { fed_.store(true, std::memory_order_relaxed); }

 private:
  std::atomic<bool> fed_ = false;
  Wakeup wakeup_;
  std::jthread thread_;
};

}  // namespace sagitta
