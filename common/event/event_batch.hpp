// Events as columns in one buffer. Readers fill it, the wire carries its bytes as they are, and devices read it.
//
//     event 0: all x | all y | all z | ...    event 1: all x | all y | ...
//
// An event has the columns of its ColumnSet, in the order of their bits. So each is one run of bytes, which can be
// passed on without a look inside.
#pragma once

#include <memory>
#include <optional>

#include "common/event/hit_columns.hpp"
#include "common/event/shared_bytes.hpp"

namespace sagitta {

/// An event's hits, and what keeps them alive.
struct SharedHits : HitColumns {
  std::shared_ptr<const void> owner;
};

/// All that is needed to find an event's columns in its run of bytes.
struct EventShape {
  std::uint32_t hits = 0;  ///< or cells
  ColumnSet columns = kPositionColumns;

  [[nodiscard]] bool is_valid() const {
    const bool are_cells = (columns & kChannelsColumn) != 0;
    const ColumnSet required = are_cells ? kRequiredCellColumns : kRequiredHitColumns;
    return (columns & required) == required && (columns & ~(are_cells ? kAllCellColumns : kAllHitColumns)) == 0;
  }
  [[nodiscard]] std::size_t bytes() const;
};

EventShape shape_of(const HitColumns& hits);
/// Throws EventError if the event has too many hits or cells.
void check_size(const HitColumns& hits);
/// Writes the event as one run of bytes.
void pack(const HitColumns& hits, char* bytes);
/// The event as one run of bytes. It is copied unless it is one already, and has an owner.
SharedBytes packed(const SharedHits& hits);
/// A view of such a run, which must be aligned.
SharedHits unpacked(EventShape shape, SharedBytes bytes);

}  // namespace sagitta
