// The columns of an event that only some detectors have a use for, for files and Python's tables alike.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "common/detector/modules.hpp"
#include "common/event/event.hpp"

namespace sagitta {

enum WholeColumn : std::uint8_t { kGeometryId, kVolumeId, kLayerId, kModuleId, kChannel0, kChannel1, kWholeColumns };
enum RealColumn : std::uint8_t {
  kLocal0,
  kLocal1,
  kVarLocal0,
  kVarLocal1,
  kCellValue,
  kHitTime,
  kVarTime,
  kRealColumns
};

/// Of TrackML's three numbers. Throws EventError if it cannot hold them.
std::uint64_t checked_geometry_id(std::int64_t volume, std::int64_t layer, std::int64_t module);

/// Places in a header, of the columns that are there and wanted.
struct OptionalPlaces {
  std::array<std::optional<int>, kWholeColumns> whole;
  std::array<std::optional<int>, kRealColumns> real;
  bool are_cells = false;
  bool has_times_in_mm = false;  ///< of light, as ACTS's measurements have

  OptionalPlaces() = default;
  OptionalPlaces(const std::function<std::optional<int>(std::string_view)>& place_of, WantedColumns wanted);

  /// Whether they tell where each row is, without x and y.
  [[nodiscard]] bool give_positions() const { return are_cells || real[kLocal0]; }
};

/// What those columns hold. A time may be NaN.
struct OptionalValues {
  std::array<std::vector<std::int64_t>, kWholeColumns> whole;
  std::array<std::vector<float>, kRealColumns> real;

  /// Gives them to the hits, in Sagitta's ids and units. Throws EventError.
  void move_to(Hits& hits, const OptionalPlaces& places) &&;
};

}  // namespace sagitta
