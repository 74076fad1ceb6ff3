#pragma once

namespace sagitta {

/// From now on SIGINT, SIGTERM and SIGUSR1 only ask the process to finish, and SIGPIPE is ignored.
/// A second SIGINT ends it at once, unless the caller has something to do first and watches `interrupts` itself.
void catch_stop_signals(bool second_interrupt_ends = true);

bool stop_requested();
int interrupts();

}  // namespace sagitta
