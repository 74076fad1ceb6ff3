#pragma once

#include <functional>

#include "master/coordinator.hpp"
#include "master/listener.hpp"

namespace sagitta::master {

struct MasterEnding {
  Ending why;
  bool all_alive;
  bool was_told_to_stop;  ///< by a client
};

struct Health {
  bool is_ready;       ///< all workers have reported
  bool has_lost_most;  ///< most have been lost for a long time
};

/// Serves the listener's clients with the link's workers, until drained or out of workers.
MasterEnding run_master(Listener& listener, Link& link, const std::function<bool(Health)>& wants_drain,
                        const std::function<void(Overview)>& publish = nullptr);

}  // namespace sagitta::master
