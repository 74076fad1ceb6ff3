// The seconds that a device may spend on one event, in `find`, the libraries and a service alike.
#pragma once

namespace sagitta {

inline constexpr double kDefaultEventBudget = 60;
inline constexpr double kLeastEventBudget = 0.001;
inline constexpr double kMostEventBudget = 1e6;

}  // namespace sagitta
