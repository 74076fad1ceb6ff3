#pragma once

#include <climits>

#include "tracking/ambiguity/config.hpp"
#include "tracking/binning/config.hpp"
#include "tracking/data/tables.hpp"
#include "tracking/finalization/config.hpp"

namespace sagitta::tracking {

inline constexpr HitModel kSpacePointModel{
    .coordinates = 2,
    .orders_bins_by_phi = false,
    .has_local_density = true,
    .repeat_distance = BinningConfig::kRepeatDistance,
    .hits_per_harmless_repeat = BinningConfig::kHitsPerHarmlessRepeat,
    .min_candidates_per_hit = 1,
    .max_shared_fraction = AmbiguityConfig::kMaxSharedFraction,
    .max_chance_hit_fraction = SaturationConfig::kMaxChanceHitFraction,
};

/// Hits with x and y alone. Those of two particles come as near as rounding, and the transform looks a hit up by its
/// neighbours in azimuth, where a repeat would hide another.
inline constexpr HitModel kTransverseModel{
    .coordinates = 1,
    .orders_bins_by_phi = true,
    .has_local_density = false,
    .repeat_distance = 0,
    .hits_per_harmless_repeat = INT_MAX,
    .min_candidates_per_hit = 2,
    .max_shared_fraction = AmbiguityConfig::kMaxSharedFraction2D,
    .max_chance_hit_fraction = SaturationConfig::kMaxChanceHitFraction2D,
};

}  // namespace sagitta::tracking
