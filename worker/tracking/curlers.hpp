#pragma once

#include "common/model/event.hpp"
#include "worker/tracking/plan.hpp"

namespace sagitta::tracking {

/// Removes the tracks that are another's way back or later turn. The tracks must be by falling momentum.
void drop_later_arcs(const Plan& plan, Reconstruction& found);

}  // namespace sagitta::tracking
