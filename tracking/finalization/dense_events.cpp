#include "tracking/finalization/dense_events.hpp"

#include <fmt/core.h>

#include <cmath>

#include "tracking/binning/config.hpp"
#include "tracking/finalization/config.hpp"

namespace sagitta::tracking {
namespace {

bool are_tracks_like_chance(const Tables& tables, const Counters& counters) {
  const auto tracks = static_cast<float>(counters.tracks);
  if (tables.passes[0].method == Method::kHough2D)
    return tracks > 0 && counters.chance_peaks * SaturationConfig::kChanceTracksPerPeak > tracks;
  return static_cast<float>(counters.weak_tracks) >
         SaturationConfig::kWeakFraction * tracks +
             SaturationConfig::kWeakSigmas * std::sqrt(SaturationConfig::kWeakFraction * tracks);
}

}  // namespace

void check_searched(const Tables& tables, const Counters& counters, std::size_t hits) {
  if ((counters.status_flags & kOverfullBin) != 0) {
    throw EventError(fmt::format("more than {} hits lie at nearly one point, in one layer after another",
                                 BinningConfig::kMaxHitsPerBin));
  }
  if ((counters.status_flags & kUnsearchable) == 0 &&
      static_cast<float>(counters.skipped_in_first_pass) <=
          SaturationConfig::kSkippedFractionOfFailed * static_cast<float>(hits))
    return;
  throw EventError(fmt::format(
      "its {} hits are too dense to tell tracks from chance, so the finder gave up; check that they are one event "
      "and not noise, or {}",
      hits, tables.hit_model.has_z() ? "raise --min-pt above 1" : "use a detector that measures z"));
}

bool is_saturated(const Tables& tables, const Counters& counters, std::size_t hits, const Reconstruction& found) {
  const auto searched = static_cast<float>(static_cast<int>(hits) - counters.hits_repeated - counters.hits_noisy);
  if ((counters.status_flags & kSaturated) != 0 ||
      static_cast<float>(counters.skipped_middle_hits) > SaturationConfig::kSkippedFractionOfSaturated * searched)
    return true;
  return are_tracks_like_chance(tables, counters) &&
         static_cast<float>(found.track_hits.size()) < searched * tables.hit_model.max_chance_hit_fraction;
}

}  // namespace sagitta::tracking
