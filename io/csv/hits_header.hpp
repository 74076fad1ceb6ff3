// Which columns of a table make hits, for files and Python's tables alike.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include "io/csv/optional_columns.hpp"

namespace sagitta {

/// Places in a header.
struct HitPlaces {
  std::optional<int> id;       ///< without one, ids are row numbers from 1
  std::optional<int> x, y, z;  ///< none if the optional columns give the positions
  /// Two space points may be built on one strip and so have one measurement.
  bool may_share_ids = false;
  bool are_measurements = false;  ///< of ACTS, whose global positions may be unset
  OptionalPlaces optional;
};

inline constexpr std::string_view kNoGlobalPositions =
    "the measurements have no global_x,global_y,global_z; write them with a recent ACTS and give its writer the "
    "clusters, write space points, or give a detector with modules (see 'sagitta detector import')";
inline constexpr std::string_view kMixedIds =
    "some hit ids are negative and some are 2^63 or more, which 64 bits cannot hold; make all signed or all unsigned";

/// Takes canonical names. Throws EventError.
HitPlaces hit_places(std::span<const std::string> header, WantedColumns wanted = {});

}  // namespace sagitta
