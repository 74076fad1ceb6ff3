#pragma once

#include <functional>

#include "master/coordinator.hpp"
#include "master/listener.hpp"

namespace sagitta::master {

struct Health {
  bool is_ready;         ///< all workers have reported
  bool needs_new_start;  ///< a master, or most workers, have been lost for a long time
};

/// Serves the listener's clients with the link's workers, until drained or out of workers.
MasterEnding run_master(Listener& listener, Link& link, const MasterConfig& config,
                        const std::function<bool(Health)>& wants_drain,
                        const std::function<void(Overview)>& publish = nullptr);

}  // namespace sagitta::master
