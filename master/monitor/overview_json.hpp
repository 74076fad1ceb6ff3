#pragma once

#include <string>

#include "master/statistics.hpp"

namespace sagitta::master {

inline const char* state_of(const proto::WorkerStatus& worker) { return worker.lost() ? "lost" : "ready"; }

/// What `status --json` prints.
std::string status_json(const proto::Status& status);
/// The same and all else that the live page shows, but for the sampled event.
std::string overview_json(const Overview& overview);

}  // namespace sagitta::master
