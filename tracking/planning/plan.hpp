#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "common/detector/detector.hpp"
#include "tracking/data/tables.hpp"
#include "tracking/data/workspace.hpp"
#include "tracking/geometry/frame.hpp"

namespace sagitta::tracking {

/// Every window, bin and table that follows from a detector and a search. It is made once and shared by all devices.
class Plan {
 public:
  /// Throws SettingsError if no track could be found.
  Plan(Detector detector, const Search& search);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  Plan(Plan&&) = delete;
  Plan& operator=(Plan&&) = delete;
  ~Plan() = default;

  /// With its layers in the order of the tables.
  [[nodiscard]] const Detector& detector() const { return detector_; }
  [[nodiscard]] const Search& search() const { return search_; }
  [[nodiscard]] const Frame& frame() const { return frame_; }
  [[nodiscard]] const Tables& tables() const { return tables_; }

  /// What the tables point to. A device copies it and asks for tables that point into the copy.
  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }
  [[nodiscard]] Tables tables_at(const std::byte* copy) const;

  /// Cuts each layer into bins for an event of this size, and returns the number of bins.
  int shape_grids(int hit_count, std::span<LayerGrid> grids) const;

 private:
  Detector detector_;
  Search search_;
  Frame frame_;
  std::vector<std::byte> bytes_;
  Tables tables_{};
  std::vector<float> hit_share_;
  std::vector<float> natural_phi_bins_;
};

}  // namespace sagitta::tracking
