#include "tracking/finalization/saturation.hpp"

#include <fmt/core.h>

#include <cmath>

#include "tracking/config.hpp"

namespace sagitta::tracking {
namespace {

/// Shares of an event's hits that were passed over as middle hits: in all passes for it to be saturated, and in the
/// first, whose windows are the narrowest, for it to fail.
constexpr float kCrowdedShareOfSaturated = 0.1F;
constexpr float kCrowdedShareOfFailed = 0.5F;
/// Tracks that hold more of the hits than this are real, however weak each is. Chance has more freedom in the plane.
constexpr float kMostChanceShareInSpace = 2.0F / 3;
constexpr float kMostChanceShareInPlane = 0.9F;

bool are_tracks_like_chance(const Tables& tables, const Counters& counters) {
  const auto tracks = static_cast<float>(counters.tracks);
  if (!tables.measures_z) return tracks > 0 && counters.chance_peaks * tuning::kChanceTracksPerPeak > tracks;
  // About one real track in a hundred is weak, and most chance tracks are.
  constexpr float kWeakShare = 1.0F / 3;
  return static_cast<float>(counters.weak_tracks) > kWeakShare * tracks + 2 * std::sqrt(kWeakShare * tracks);
}

}  // namespace

void check_searched(const Tables& tables, const Counters& counters, std::size_t hits) {
  if ((counters.status_flags & kOverfullBin) != 0) {
    throw EventError(
        fmt::format("more than {} hits lie at nearly one point, in one layer after another", tuning::kMaxHitsPerCell));
  }
  if ((counters.status_flags & kUnsearchable) == 0 &&
      static_cast<float>(counters.skipped_in_first_pass) <= kCrowdedShareOfFailed * static_cast<float>(hits))
    return;
  throw EventError(fmt::format(
      "its {} hits are too dense to tell tracks from chance, so the finder gave up; check that they are one event "
      "and not noise, or {}",
      hits, tables.measures_z ? "raise --min-pt above 1" : "use a detector that measures z"));
}

bool is_saturated(const Tables& tables, const Counters& counters, std::size_t hits, const Reconstruction& found) {
  const auto searched = static_cast<float>(static_cast<int>(hits) - counters.hits_repeated - counters.hits_noisy);
  if ((counters.status_flags & kSaturated) != 0 ||
      static_cast<float>(counters.skipped_middle_hits) > kCrowdedShareOfSaturated * searched)
    return true;
  return are_tracks_like_chance(tables, counters) &&
         static_cast<float>(found.track_hits.size()) <
             searched * (tables.measures_z ? kMostChanceShareInSpace : kMostChanceShareInPlane);
}

}  // namespace sagitta::tracking
