#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "common/event/errors.hpp"
#include "common/event/hit_columns.hpp"
#include "common/event/menu.hpp"
#include "common/event/track.hpp"
#include "common/event/vertex.hpp"

namespace sagitta {

/// An event's hits with the ids that its file gave them.
struct Hits {
  std::vector<std::int64_t> id;
  std::vector<float> x, y, z;
  /// Whether `id` holds the bits of std::uint64_t values, as it does if one of them is 2^63 or more.
  bool ids_are_unsigned = false;
  bool was_given_z = true;  ///< false if z is only the zeros that stand in for a missing column

  [[nodiscard]] std::size_t size() const { return id.size(); }
  [[nodiscard]] HitIds ids() const { return {id, ids_are_unsigned}; }
  [[nodiscard]] HitColumns columns() const {
    const bool has_z = was_given_z || std::ranges::any_of(z, [](float value) { return value != 0; });
    return {x, y, has_z ? z : std::span<const float>()};
  }

  /// One of the ids in decimal digits, with the value that it was given.
  [[nodiscard]] std::string id_text(std::int64_t hit_id) const {
    return ids_are_unsigned ? std::to_string(static_cast<std::uint64_t>(hit_id)) : std::to_string(hit_id);
  }

  void add(std::int64_t hit_id, float hit_x, float hit_y, float hit_z) {
    id.push_back(hit_id);
    x.push_back(hit_x);
    y.push_back(hit_y);
    z.push_back(hit_z);
  }
};

/// What was found in one event.
struct Reconstruction {
  std::vector<Track> tracks;  ///< by falling transverse momentum
  /// Each track's hits in turn, from the inside out, as positions in the event's columns. Tracks may share a hit.
  std::vector<std::int32_t> track_hits;
  std::int32_t hits_outside = 0;  ///< hits that lie on no layer of the detector
  bool saturated = false;         ///< too dense or noisy to trust: chance alignments rival the tracks
  std::vector<Vertex> vertices;   ///< the primary ones, hardest first, and then the displaced ones
  FiredLines fired = 0;
  bool is_kept = true;             ///< false if the stream wants only this event's decision
  std::int32_t hits_repeated = 0;  ///< that were left out as copies of another
  std::int32_t hits_noisy = 0;     ///< that were left out with a noisy module

  /// Calls `visit(hit, track)` with their positions, for each hit of each track.
  template <class Visit>
  void for_each_hit(Visit visit) const {
    auto hit = track_hits.begin();
    for (int track = 0; track < std::ssize(tracks); ++track) {
      for (int i = 0; i < tracks[track].hit_count; ++i) visit(*hit++, track);
    }
  }
};

using Outcome = std::variant<Reconstruction, EventError>;

}  // namespace sagitta
