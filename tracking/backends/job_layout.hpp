#pragma once

#include <cstddef>
#include <span>

#include "common/event/event.hpp"
#include "common/event/event_batch.hpp"
#include "tracking/data/workspace.hpp"
#include "tracking/planning/plan.hpp"

namespace sagitta::tracking {

/// Where the parts of an event's Workspace lie in two blocks of a device's memory: the input, and the work.
class JobLayout {
 public:
  /// The lists have room for ordinary events when `growth` is 1.
  JobLayout(const Plan& plan, EventShape shape, int growth);
  /// Throws EventError if lists so long could not be indexed.
  static void check_capacity(const Plan& plan, EventShape shape, int growth);

  /// A job without its pointers and tables.
  [[nodiscard]] const Job& sizes() const { return sizes_; }
  [[nodiscard]] std::size_t input_bytes() const { return input_bytes_; }
  [[nodiscard]] std::size_t work_bytes() const { return work_bytes_; }

  /// Fills `input_bytes()` of host memory.
  void write_input(HitColumns hits, std::byte* input) const;
  [[nodiscard]] Job job_at(std::byte* input, std::byte* work, const Tables& tables) const;

 private:
  /// Calls `place(array, count, is_input)` for each array.
  template <class Place>
  void arrange(Workspace& work, Place place) const;
  [[nodiscard]] bool has(HitColumn column) const { return (columns_ & column) != 0; }

  const Plan& plan_;
  ColumnSet columns_;  ///< of the event's, those that the detector has a use for
  std::vector<LayerGrid> grids_;
  Job sizes_{};
  std::size_t input_bytes_ = 0;
  std::size_t work_bytes_ = 0;
};

}  // namespace sagitta::tracking
