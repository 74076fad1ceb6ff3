#include "common/system/signals.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>

namespace sagitta {
namespace {

// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables): all that a signal handler can reach
std::atomic<bool> requested = false;
std::atomic<int> interrupt_count = 0;
std::atomic<bool> ends_on_second = true;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

void note_signal(int signal) {
  requested = true;
  if (signal == SIGINT && ++interrupt_count > 1 && ends_on_second) _exit(128 + SIGINT);
}

}  // namespace

void catch_stop_signals(bool second_interrupt_ends) {
  ends_on_second = second_interrupt_ends;
  struct sigaction action{};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1}) sigaction(signal, &action, nullptr);
  action.sa_handler = SIG_IGN;
  sigaction(SIGPIPE, &action, nullptr);
}

bool stop_requested() { return requested; }
int interrupts() { return interrupt_count; }

}  // namespace sagitta
