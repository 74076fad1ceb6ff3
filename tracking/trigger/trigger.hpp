#pragma once

#include "common/detector/detector.hpp"
#include "common/event/event.hpp"

namespace sagitta::tracking {

/// A prescale is drawn from the event's own hits, so no order of events or hits can change a decision.
FiredLines decide(const Menu& menu, const Detector& detector, HitColumns hits, const Reconstruction& found);

}  // namespace sagitta::tracking
