#pragma once

#include <chrono>

namespace sagitta {

/// From now on SIGINT, SIGTERM and SIGUSR1 only ask the process to finish, and SIGPIPE is ignored.
/// A second SIGINT ends it at once, unless the caller has something to do first and watches `interrupts` itself.
void catch_stop_signals(bool second_interrupt_ends = true);

/// The same, but SIGTERM also sets `termination_requested`, breaks off a blocked call, and ends the process after the
/// deadline whatever it is doing.
void catch_stop_signals(std::chrono::milliseconds termination_deadline);
/// Until signals are caught, SIGTERM ends the process at once, even if it is a container's first or was born ignoring
/// it.
void exit_at_termination();

bool stop_requested();
bool termination_requested();
int interrupts();

}  // namespace sagitta
