#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <optional>
#include "common/event/errors.hpp"
#include "common/event/hit_columns.hpp"
#include "common/event/menu.hpp"
#include "common/event/track.hpp"
#include "common/event/vertex.hpp"

namespace sagitta {

/// An event as its file gave it: hits with their ids, or raw cells. Columns that it lacks are empty.
struct Hits {
  std::vector<std::int64_t> id;
  std::vector<float> x, y, z;
  /// Whether `id` holds the bits of std::uint64_t values, as it does if one of them is 2^63 or more.
  bool ids_are_unsigned = false;
  bool was_given_z = true;  ///< false if z is only the zeros that stand in for a missing column

  std::vector<float> time;      ///< ns; NaN for a hit without one
  std::vector<float> var_time;  ///< ns^2; only `detector import` reads it

  // For a detector with modules.
  std::vector<std::uint64_t> geometry_id;
  std::vector<float> local0, local1;          ///< mm; with `geometry_id` they take the place of x, y and z
  std::vector<float> var_local0, var_local1;  ///< mm^2; 0 for what is not measured

  /// Cells have `geometry_id` and both channels, may have `value` and `time`, and have no ids or positions.
  bool are_cells = false;
  std::vector<std::int32_t> channel0, channel1;
  std::vector<float> value;

  [[nodiscard]] std::size_t size() const { return are_cells ? geometry_id.size() : id.size(); }
  [[nodiscard]] HitIds ids() const { return {id, ids_are_unsigned}; }
  /// Of hits, and without their modules.
  [[nodiscard]] HitColumns columns() const {
    const bool has_z = was_given_z || std::ranges::any_of(z, [](float one) { return one != 0; });
    return {x, y, has_z ? z : std::span<const float>(), {}, var_local0, var_local1, time};
  }

  /// Calls `visit(name, member)` for each of the columns that it may lack.
  template <class Visit>
  static void for_each_optional_column(Visit visit) {
    visit("time", &Hits::time), visit("var_time", &Hits::var_time), visit("geometry_id", &Hits::geometry_id);
    visit("local0", &Hits::local0), visit("local1", &Hits::local1);
    visit("var_local0", &Hits::var_local0), visit("var_local1", &Hits::var_local1);
    visit("channel0", &Hits::channel0), visit("channel1", &Hits::channel1), visit("value", &Hits::value);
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

/// A copy of the positions, with ids from 1.
inline Hits numbered_hits(const HitColumns& columns) {
  Hits hits;
  for (std::size_t hit = 0; hit < columns.size(); ++hit)
    hits.add(HitIds{}[hit], columns.x[hit], columns.y[hit], columns.z_of(hit));
  return hits;
}

/// The hits that an event's cells make, by module and then by their first cell.
struct Clusters {
  std::vector<std::uint64_t> geometry_id;
  std::vector<float> local0, local1, x, y, z;
  std::vector<std::int32_t> cells;

  [[nodiscard]] HitColumns columns() const { return {x, y, z}; }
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
  bool is_kept = true;               ///< false if the stream wants only this event's decision
  std::int32_t hits_repeated = 0;    ///< that were left out as copies of another
  std::int32_t hits_noisy = 0;       ///< that were left out with a noisy module
  bool has_times = false;            ///< the hits had times and the detector measures them, so the tracks' times count
  std::optional<Clusters> clusters;  ///< of an event of cells; they are the hits that `track_hits` names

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
