#pragma once

#include "common/model/event.hpp"

namespace sagitta::testing {

/// The baseline: the transform as Halyo et al. describe it. Every hit votes in each of 2048 rows of curvature, for
/// one of 2048 bins of azimuth, and local maxima are counted. It assigns no hits and fits nothing.
std::size_t count_plain_peaks(HitColumns hits);

}  // namespace sagitta::testing
