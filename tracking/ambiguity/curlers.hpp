#pragma once

#include "common/event/event.hpp"
#include "tracking/planning/plan.hpp"

namespace sagitta::tracking {

/// Removes the tracks that are another's way back or later turn. The tracks must be by falling momentum.
void drop_later_arcs(const Plan& plan, Reconstruction& found);

}  // namespace sagitta::tracking
