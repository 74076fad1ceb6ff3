#pragma once

#include <vector>

#include "common/detector/detector.hpp"
#include "tracking/data/tables.hpp"

namespace sagitta::tracking {

/// The searches that a detector and a lowest momentum call for, from easy to hard. Their slices and rounds are not set.
std::vector<Pass> choose_passes(const Detector& detector, const Search& search);

/// Whether one of them is a displaced pass although none was asked for.
bool has_wide_pass(const Detector& detector, const Search& search);

}  // namespace sagitta::tracking
