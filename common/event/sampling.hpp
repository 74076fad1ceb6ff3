// Which events are examined for wrong settings, and what a stream's `keep` leaves of the others.
#pragma once

#include <algorithm>
#include <cstdint>

#include "common/event/result_columns.hpp"

namespace sagitta {

/// Chooses the events of a stream that are examined: all of the first, and then so few that it costs no time.
class EventSampler {
 public:
  /// Of a larger event only so many are examined.
  static constexpr std::size_t kMostTracks = 3000;
  /// The work that is done at once, in units of one hit's: about 4500 tracks, or 15 ms. It settles all but the
  /// smallest effects.
  static constexpr std::int64_t kFullSample = 500'000;

  static std::int64_t work_of(std::size_t hits, const ResultColumns& found) {
    constexpr std::size_t kWorkOfTrack = 100;
    return static_cast<std::int64_t>(hits + kWorkOfTrack * std::min(found.track_count, kMostTracks));
  }

  /// Counts an event, and says whether it is one of them.
  bool takes(std::size_t hits, const ResultColumns& found) {
    credit_ = std::min(credit_ + static_cast<std::int64_t>(hits), kHitsPerWork * kFullSample);
    if (credit_ <= 0 || !found.is_kept) return false;
    credit_ -= kHitsPerWork * work_of(hits, found);
    return true;
  }

 private:
  /// Examining a hit takes half as long as reconstructing it in the quickest events, so this adds about 0.3%.
  static constexpr std::int64_t kHitsPerWork = 150;

  std::int64_t credit_ = kHitsPerWork * kFullSample;
};

inline void apply_keep(Keep keep, EventResult& result) {
  if (keep == Keep::kDecisions || (keep == Keep::kAccepted && result.columns().fired == 0)) result.drop_tracks();
}

}  // namespace sagitta
