#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "common/detector/layer_index.hpp"
#include "common/event/event.hpp"

namespace sagitta::checks {

using Point = std::array<double, 3>;

/// Where a track meets a layer.
struct Crossing {
  enum class Kind : std::uint8_t { kHit, kCoarseHit, kHole };

  int layer;
  Kind kind;
  Point at;       ///< the hit if it is well measured, or else where its neighbours put the track
  double path;    ///< mm from the first hit
  Point heading;  ///< about a unit vector
  double secant;  ///< of the angle to the layer's normal
  /// Of a hole: how far its own hit lies from `at` if every hit is off by 1 mm at random.
  double leverage = 0;
};

/// Whether the track may have come from the beam or the target, and not from a decay.
bool is_prompt(const Detector& detector, const Track& track);

/// The layers that a track crosses, from the inside out, one entry for each. It follows from the hits alone, without
/// the field or the fit, and so holds under wrong settings too. It reaches one step past the last hit and, for a
/// prompt track, one before the first. It is empty for a track with fewer than three well measured hits.
std::vector<Crossing> path_of(const Detector& detector, const LayerIndex& index, HitColumns hits,
                              std::span<const std::int32_t> track_hits, bool is_prompt);

/// Calls `visit(track, its hits)` for no more than `most` tracks, spread evenly over the event's.
template <class Visit>
void for_some_tracks(const Reconstruction& found, std::size_t most, Visit visit) {
  const std::size_t step = found.tracks.size() / most + 1;
  std::span<const std::int32_t> rest = found.track_hits;
  for (std::size_t index = 0; index < found.tracks.size(); ++index) {
    const Track& track = found.tracks[index];
    if (index % step == 0) visit(track, rest.first(track.hit_count));
    rest = rest.subspan(track.hit_count);
  }
}

}  // namespace sagitta::checks
