// Whether an event was too dense for the finder, or its tracks are what chance makes of noise.
#pragma once

#include "common/event/event.hpp"
#include "tracking/data/workspace.hpp"

namespace sagitta::tracking {

/// Throws EventError if most of the event could not be searched.
void check_searched(const Tables& tables, const Counters& counters, std::size_t hits);

bool is_saturated(const Tables& tables, const Counters& counters, std::size_t hits, const Reconstruction& found);

}  // namespace sagitta::tracking
