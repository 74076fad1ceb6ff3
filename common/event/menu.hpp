// A trigger menu: named lines, each of which fires when enough tracks or vertices pass its cuts.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sagitta {

/// A cut of 0 is off. One that is on fails where the quantity is not measured.
struct TriggerLine {
  enum class Object : std::uint8_t { kTrack, kPrimaryVertex, kDisplacedVertex };

  std::string name;
  Object object = Object::kTrack;
  int count = 1;
  int prescale = 1;  ///< fires for one in so many of the events that pass
  float min_pt = 0;

  // Tracks.
  float max_eta = 0;
  float min_hits = 0;
  float min_d0_significance = 0;
  float max_activity = 0;  ///< the pT of the other tracks in a cone, over the track's own

  // Vertices.
  float min_tracks = 0;
  float min_mass = 0;
  float min_flight = 0;
  float min_significance = 0;
  bool outside_material = false;
};

using Menu = std::vector<TriggerLine>;

/// Bit n is set if line n fired.
using FiredLines = std::uint64_t;
inline constexpr std::size_t kMostTriggerLines = 64;

constexpr bool has_fired(FiredLines fired, std::size_t line) { return (fired >> line & 1U) != 0; }

/// Which events get their tracks and vertices; all get their decision.
enum class Keep : std::uint8_t { kAll, kAccepted, kDecisions };

}  // namespace sagitta
