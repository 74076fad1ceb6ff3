#pragma once

#include <cstddef>
#include <span>

#include "common/event/event.hpp"
#include "tracking/data/workspace.hpp"
#include "tracking/planning/plan.hpp"

namespace sagitta::tracking {

/// Where the parts of an event's Workspace lie in two blocks of a device's memory: the input, and the work.
class JobLayout {
 public:
  /// The lists have room for ordinary events when `growth` is 1.
  JobLayout(const Plan& plan, int hit_count, int growth);
  /// Throws EventError if lists so long could not be indexed.
  static void check_capacity(const Plan& plan, std::size_t hit_count, int growth);

  /// A job without its pointers and tables.
  [[nodiscard]] const Job& sizes() const { return sizes_; }
  [[nodiscard]] std::size_t input_bytes() const { return input_bytes_; }
  [[nodiscard]] std::size_t work_bytes() const { return work_bytes_; }

  /// Fills `input_bytes()` of host memory.
  void write_input(HitColumns hits, std::byte* input) const;
  [[nodiscard]] Job job_at(std::byte* input, std::byte* work, const Tables& tables) const;

 private:
  template <class Place>
  void arrange(Workspace& work, Place place) const;

  const Plan& plan_;
  std::vector<LayerGrid> grids_;
  Job sizes_{};
  std::size_t input_bytes_ = 0;
  std::size_t work_bytes_ = 0;
};

}  // namespace sagitta::tracking
