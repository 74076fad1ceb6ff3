#include "common/system/watchdog.hpp"

#include <cstdio>
#include <cstdlib>

#include "common/system/awake_clock.hpp"

namespace sagitta {

Watchdog::Watchdog(std::chrono::milliseconds timeout, const char* complaint, int status)
    : thread_([this, timeout, complaint, status](const std::stop_token& stop) {
        AwakeClock clock;
        for (auto last_fed = clock.now(); !stop.stop_requested(); wakeup_.wait(std::chrono::milliseconds(200))) {
          if (fed_.exchange(false)) last_fed = clock.now();
          if (clock.now() - last_fed < timeout) continue;
          if (*complaint != '\0') (void)std::fprintf(stderr, "sagitta: %s\n", complaint);
          std::_Exit(status);
        }
      }) {}

Watchdog::~Watchdog() {
  thread_.request_stop();
  wakeup_.ring();
}

}  // namespace sagitta
