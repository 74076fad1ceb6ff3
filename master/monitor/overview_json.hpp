#pragma once

#include <string>

#include "master/statistics.hpp"

namespace sagitta::master {

/// Of a master or a worker.
template <class Rank>
const char* state_of(const Rank& rank) {
  return rank.lost() ? "lost" : "ready";
}

/// What `status --json` prints.
std::string status_json(const proto::Status& status);
/// The same and all else that the live page shows, but for the sampled event.
std::string overview_json(const Overview& overview);

}  // namespace sagitta::master
