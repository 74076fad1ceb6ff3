#pragma once

#include <functional>

#include "master/coordinator.hpp"
#include "master/gate.hpp"

namespace sagitta::master {

struct MasterEnding {
  Ending why;
  bool all_alive;
  bool was_told_to_stop;  ///< by a client
};

/// Serves clients through the gate with the link's workers, until drained or out of workers.
/// `wants_drain` is called several times a second, with whether all workers have reported.
/// So is `publish`, if it is given.
MasterEnding run_master(Gate& gate, Link& link, const std::function<bool(bool is_ready)>& wants_drain,
                        const std::function<void(Overview)>& publish = nullptr);

}  // namespace sagitta::master
