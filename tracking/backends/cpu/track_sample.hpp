#pragma once

#include <array>
#include <memory>
#include <vector>

#include "common/event/hit_columns.hpp"
#include "tracking/planning/plan.hpp"

namespace sagitta::cpu {

/// Tracks that are found once, and then fitted again and again with other material and errors. The likelihood is that
/// of the fit itself, so whatever is measured with it suits the fit. The detector must have modules.
class TrackSample {
 public:
  /// What may differ from the plan's detector.
  struct Trial {
    std::vector<Layer> layers;                       ///< in the plan's order; only their material and its depth count
    std::vector<std::array<float, 2>> error_scales;  ///< for each sensor, along u and v
  };

  explicit TrackSample(std::shared_ptr<const tracking::Plan> plan) : plan_(std::move(plan)) {}

  /// Takes the event's tracks above the plan's least momentum, up to `most` in all. An event that fails gives none.
  void add(const HitColumns& event, std::size_t most);
  [[nodiscard]] std::size_t size() const { return size_; }

  /// -log of the likelihood of the hits' residuals, up to a constant.
  [[nodiscard]] double cost(const Trial& trial);

 private:
  struct Event {
    std::vector<std::byte> memory;
    tracking::Job job;
    std::vector<int> candidates;
    std::vector<std::pair<int, std::array<float, 2>>> variances;  ///< the tracks' hits with their own, unscaled
  };

  std::shared_ptr<const tracking::Plan> plan_;
  std::vector<Event> events_;
  std::size_t size_ = 0;
};

}  // namespace sagitta::cpu
