#include "common/system/signals.hpp"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <system_error>

namespace sagitta {
namespace {

// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables): all that a signal handler can reach
std::atomic<bool> requested = false;
std::atomic<int> interrupt_count = 0;
std::atomic<bool> ends_on_second = true;
std::atomic<bool> terminating = false;
timer_t deadline_timer;
itimerspec deadline;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

void note_signal(int signal) {
  requested = true;
  if (signal == SIGINT && ++interrupt_count > 1 && ends_on_second) _exit(128 + SIGINT);
}

void exit_now(int /*signal*/) { _exit(128 + SIGTERM); }

void note_termination(int /*signal*/) {
  requested = true;
  if (!terminating.exchange(true)) timer_settime(deadline_timer, 0, &deadline, nullptr);
}

void set_handler(int signal, void (*handler)(int), int flags = 0) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = flags;
  sigaction(signal, &action, nullptr);
}

void catch_all_but_termination() {
  for (const int signal : {SIGINT, SIGUSR1}) set_handler(signal, note_signal, SA_RESTART);
  set_handler(SIGPIPE, SIG_IGN);
}

}  // namespace

void catch_stop_signals(bool second_interrupt_ends) {
  ends_on_second = second_interrupt_ends;
  catch_all_but_termination();
  set_handler(SIGTERM, note_signal, SA_RESTART);
}

void catch_stop_signals(std::chrono::milliseconds termination_deadline) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(termination_deadline);
  deadline.it_value = {seconds.count(), std::chrono::nanoseconds(termination_deadline - seconds).count()};
  // Without an event of its own the timer sends SIGALRM.
  if (timer_create(CLOCK_MONOTONIC, nullptr, &deadline_timer) != 0)
    throw std::system_error(errno, std::generic_category(), "timer_create");
  set_handler(SIGALRM, exit_now);
  catch_all_but_termination();
  set_handler(SIGTERM, note_termination);
}

void exit_at_termination() { set_handler(SIGTERM, exit_now); }

bool stop_requested() { return requested; }
bool termination_requested() { return terminating; }
int interrupts() { return interrupt_count; }

}  // namespace sagitta
