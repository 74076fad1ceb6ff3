#include "tracking/data/work_control.hpp"

namespace sagitta::tracking {

void WorkControl::set(int flag, bool is_on) {
  const int before = is_on ? flags_.fetch_or(flag) : flags_.fetch_and(~flag);
  if (before == kPaused) flags_.notify_all();
}

bool WorkControl::wait_while_paused() const {
  flags_.wait(kPaused);
  return (flags_ & kGivenUp) != 0;
}

}  // namespace sagitta::tracking
