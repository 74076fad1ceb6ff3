#pragma once

#include <cstddef>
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
  kLocal0Column = 1 << 4,
  kLocal1Column = 1 << 5,
  kVarLocal0Column = 1 << 6,
  kVarLocal1Column = 1 << 7,
  kTimeColumn = 1 << 8,
};
inline constexpr ColumnSet kRequiredColumns = kXColumn | kYColumn;
inline constexpr ColumnSet kPositionColumns = kRequiredColumns | kZColumn;
inline constexpr ColumnSet kAllColumns = 2 * kTimeColumn - 1;

/// A view of all that the finder may see of an event. Each column but x and y is optional, and empty if it is absent.
/// The others have one length, and four bytes for each value.
struct HitColumns {
  std::span<const float> x, y, z;
  std::span<const std::int32_t> module;                           ///< its row in the detector's table
  std::span<const float> local0, local1, var_local0, var_local1;  ///< mm and mm^2, in the module's frame
  std::span<const float> time;                                    ///< ns

  [[nodiscard]] std::size_t size() const { return x.size(); }
  /// 0 without the column.
  [[nodiscard]] float z_of(std::size_t hit) const { return z.empty() ? 0 : z[hit]; }
};

/// Calls `visit(column, values)` in the order of the bits, for absent columns too. `Columns` may be const.
template <class Columns, class Visit>
void for_each_column(Columns& hits, Visit visit) {
  visit(kXColumn, hits.x), visit(kYColumn, hits.y), visit(kZColumn, hits.z), visit(kModuleColumn, hits.module);
  visit(kLocal0Column, hits.local0), visit(kLocal1Column, hits.local1);
  visit(kVarLocal0Column, hits.var_local0), visit(kVarLocal1Column, hits.var_local1);
  visit(kTimeColumn, hits.time);
}

/// The ids that an event's file or caller gave its hits. They stay with the source; results name hits by position.
struct HitIds {
  std::span<const std::int64_t> values;
  bool are_unsigned = false;  ///< the values are the bits of std::uint64_t ones
};

}  // namespace sagitta
