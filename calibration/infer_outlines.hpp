#pragma once

#include <span>
#include <vector>

#include "common/detector/detector.hpp"
#include "common/event/event.hpp"

namespace sagitta::calibration {

/// So many hits all round the beam would leave one side empty less than once in a thousand times.
inline constexpr std::size_t kEnoughToTell = 20;
/// The mean of hits' directions is 0.64 long for an even half of a disc, and 0 for a whole one.
inline constexpr float kLopsided = 0.4F;

/// Gives outlines to the discs that are there on one side of the beam only. Those on the same side share theirs,
/// since one disc's hits seldom reach its corners.
void outline_discs(std::vector<Layer>& discs, std::span<const Hits> events);

}  // namespace sagitta::calibration
