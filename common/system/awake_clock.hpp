#pragma once

#include <algorithm>

#include "common/system/wakeup.hpp"

namespace sagitta {

/// A clock that counts only the time in which its owner was running. A process that was stopped or starved then
/// blames nobody for the silence. It must be read at least every 100 ms.
class AwakeClock {
 public:
  Clock::time_point now() {
    const Clock::time_point real = Clock::now();
    awake_ += std::min<Clock::duration>(real - last_, kLongestStep);
    last_ = real;
    return awake_;
  }

 private:
  static constexpr std::chrono::milliseconds kLongestStep{250};
  Clock::time_point last_ = Clock::now();
  Clock::time_point awake_ = last_;
};

/// MPI has nothing to wait on, so ranks poll: quickly after traffic, and at a few percent of a core when idle.
inline Clock::duration poll_interval(Clock::duration since_traffic) {
  using std::chrono_literals::operator""us;
  return std::clamp<Clock::duration>(since_traffic / 8, 10us, 900us);
}

}  // namespace sagitta
