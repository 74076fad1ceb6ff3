// Which events are examined for wrong settings, and what a stream's `keep` leaves of the others.
#pragma once

#include <algorithm>
#include <cstdint>

#include "common/event/event.hpp"

namespace sagitta {

/// Chooses the events of a stream that are examined: all of the first, and then so few that it costs no time.
class EventSampler {
 public:
  /// Of a larger event only so many are examined.
  static constexpr std::size_t kMostTracks = 3000;
  /// The work that is done at once, in units of one hit's: about 4500 tracks, or 15 ms. It settles all but the
  /// smallest effects.
  static constexpr std::int64_t kFullSample = 500'000;

  static std::int64_t work_of(std::size_t hits, const Reconstruction& found) {
    constexpr std::size_t kWorkOfTrack = 100;
    return static_cast<std::int64_t>(hits + kWorkOfTrack * std::min(found.tracks.size(), kMostTracks));
  }

  /// Counts an event, and says whether it is one of them.
  bool takes(std::size_t hits, const Reconstruction& found) {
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

/// Drops the tracks and vertices of an event that does not keep them.
inline void apply_keep(Keep keep, Reconstruction& found) {
  if (keep == Keep::kAll || (keep == Keep::kAccepted && found.fired != 0)) return;
  found.tracks = {};
  found.track_hits = {};
  found.vertices = {};
  found.is_kept = false;
}

}  // namespace sagitta
