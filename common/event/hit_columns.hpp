#pragma once

#include <cstdint>
#include <span>

namespace sagitta {

/// A set of an event's columns. The bits are the protocol's, and give the columns' order in a batch.
using ColumnSet = std::uint32_t;
enum HitColumn : std::uint16_t {
  kXColumn = 1 << 0,
  kYColumn = 1 << 1,
  kZColumn = 1 << 2,
  kModuleColumn = 1 << 3,
  kVarLocal0Column = 1 << 4,
  kVarLocal1Column = 1 << 5,
  kTimeColumn = 1 << 6,
  kChannelsColumn = 1 << 7,
  kValueColumn = 1 << 8,
};
inline constexpr ColumnSet kPositionColumns = kXColumn | kYColumn | kZColumn;
/// What an event of hits, and one of cells, must have and may have.
inline constexpr ColumnSet kRequiredHitColumns = kXColumn | kYColumn;
inline constexpr ColumnSet kAllHitColumns = 2 * kTimeColumn - 1;
inline constexpr ColumnSet kRequiredCellColumns = kModuleColumn | kChannelsColumn;
inline constexpr ColumnSet kAllCellColumns = kRequiredCellColumns | kTimeColumn | kValueColumn;

/// A cell's two channels as one number, which sorts by channel1 and then by channel0.
constexpr std::int32_t packed_channels(int channel0, int channel1) { return channel1 << 16 | channel0; }
constexpr int channel0_of(std::int32_t channels) { return channels & 0xFFFF; }
constexpr int channel1_of(std::int32_t channels) { return channels >> 16; }

/// A view of all that the finder may see of an event, whose rows are hits or else cells. A column is empty if it is
/// absent. The others have one length, and four bytes for each value.
struct HitColumns {
  std::span<const float> x, y, z;
  std::span<const std::int32_t> module;           ///< its place among the detector's modules, in the order of their ids
  std::span<const float> var_local0, var_local1;  ///< mm^2, along the module's axes; 0 for what is not measured
  std::span<const float> time;                    ///< ns; NaN for a hit without one
  std::span<const std::int32_t> channels;         ///< cells are sorted by module, and then by this
  std::span<const float> value;                   ///< a cell's weight in its cluster
  bool are_cells = false;

  [[nodiscard]] std::size_t size() const { return are_cells ? channels.size() : x.size(); }
  /// 0 without the column.
  [[nodiscard]] float z_of(std::size_t hit) const { return z.empty() ? 0 : z[hit]; }
};

/// Calls `visit(column, values)` in the order of the bits, for absent columns too. `Columns` may be const.
template <class Columns, class Visit>
void for_each_column(Columns& hits, Visit visit) {
  visit(kXColumn, hits.x), visit(kYColumn, hits.y), visit(kZColumn, hits.z), visit(kModuleColumn, hits.module);
  visit(kVarLocal0Column, hits.var_local0), visit(kVarLocal1Column, hits.var_local1);
  visit(kTimeColumn, hits.time), visit(kChannelsColumn, hits.channels), visit(kValueColumn, hits.value);
}

/// Which of an event's optional columns a detector has a use for. The others are not even read.
struct WantedColumns {
  bool modules = false;  ///< ids, local positions, variances and cells
  bool times = false;
};

/// The ids that an event's file or caller gave its hits. They stay with the source; results name hits by position.
struct HitIds {
  std::span<const std::int64_t> values;  ///< none for cells, whose clusters count from 1
  bool are_unsigned = false;             ///< the values are the bits of std::uint64_t ones

  std::int64_t operator[](std::size_t hit) const {
    return values.empty() ? static_cast<std::int64_t>(hit) + 1 : values[hit];
  }
};

}  // namespace sagitta
