// Which columns of a table make hits, for files and Python's tables alike.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace sagitta {

/// Places in a header.
struct HitPlaces {
  std::optional<int> id;  ///< without one, ids are row numbers from 1
  int x = 0, y = 0;
  std::optional<int> z;
  /// Two space points may be built on one strip and so have one measurement.
  bool may_share_ids = false;
  /// Of ACTS's measurements: the variances of the two coordinates on the sensor, which are 0 where not measured.
  std::optional<std::array<int, 2>> variances;
};

inline constexpr std::string_view kNoGlobalPositions =
    "ACTS's measurements have no global_x,global_y,global_z here; write them with a recent ACTS and with clusters, or "
    "write space points";
inline constexpr std::string_view kOneCoordinate =
    "a strip's measurement has only one coordinate, and so is no point; have ACTS write space points, or leave out the "
    "rows with a var_local0 or var_local1 of 0";
inline constexpr std::string_view kMixedIds =
    "some hit ids are negative and some are 2^63 or more, which 64 bits cannot hold; make all signed or all unsigned";

/// Takes canonical names. Throws EventError.
HitPlaces hit_places(std::span<const std::string> header);

}  // namespace sagitta
