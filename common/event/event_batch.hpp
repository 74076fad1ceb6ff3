// Events as columns in one buffer. Readers fill it, the wire carries its bytes as they are, and devices read it.
//
//     event 0: all x | all y | all z | ...    event 1: all x | all y | ...
//
// An event has the columns of its ColumnSet, in the order of their bits. So each is one run of bytes, which can be
// passed on without a look inside.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/event/hit_columns.hpp"

namespace sagitta {

/// An event's hits, and what keeps them alive.
struct SharedHits : HitColumns {
  std::shared_ptr<const void> owner;
};

ColumnSet columns_of(const HitColumns& hits);
std::size_t bytes_of(const HitColumns& hits);

class EventBatch {
 public:
  EventBatch() = default;
  /// Over the first bytes of a buffer that has arrived. `column_sets` is as that function gives it. Nothing if the
  /// lists do not describe exactly `size` bytes.
  static std::optional<EventBatch> of_bytes(std::string buffer, std::size_t size,
                                            std::span<const std::uint32_t> hit_counts,
                                            std::span<const ColumnSet> column_sets);

  /// Copies the event in. No event of the batch may be in use meanwhile.
  void add(const HitColumns& hits);

  [[nodiscard]] std::size_t size() const { return hit_counts_.size(); }
  [[nodiscard]] std::size_t bytes() const { return offsets_.back(); }
  [[nodiscard]] SharedHits operator[](std::size_t event) const;

  [[nodiscard]] std::span<const std::uint32_t> hit_counts() const { return hit_counts_; }
  /// One for each event, or none if all have just x, y and z.
  [[nodiscard]] std::span<const ColumnSet> column_sets() const;
  /// Hands the buffer over, to be sent. No event of the batch may be in use.
  [[nodiscard]] std::string take_bytes() &&;

 private:
  void note_event(std::uint32_t hits, ColumnSet columns);

  std::shared_ptr<std::string> buffer_;
  std::vector<std::uint32_t> hit_counts_;
  std::vector<ColumnSet> column_sets_;
  std::vector<std::size_t> offsets_{0};  ///< of each event, and of the end
};

}  // namespace sagitta
