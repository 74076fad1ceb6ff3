#pragma once

#include <optional>
#include <vector>

#include "common/detector/detector.hpp"
#include "common/detector/layer_index.hpp"
#include "tracking/backends/device.hpp"
#include "validation/checks/contradiction.hpp"

namespace sagitta::checks {

/// Wrong times keep hits off their tracks, and so cannot show in a result. This finds the tracks of a run's first
/// events without their times, and holds those against the flights.
class TimeTrial {
 public:
  /// Both must outlive it. Without a device it finds nothing.
  TimeTrial(const Detector& detector, float min_pt, tracking::Device* device)
      : detector_(&detector), min_pt_(min_pt), device_(device) {}

  void add(HitColumns hits);
  [[nodiscard]] std::optional<Contradiction> contradiction() const;

 private:
  void add_track(HitColumns hits, const Track& track, std::span<const std::int32_t> own, const LayerIndex& index);

  const Detector* detector_;
  float min_pt_;
  tracking::Device* device_;
  std::shared_ptr<const tracking::Plan> plan_;
  std::size_t hits_ = 0;
  std::vector<float> slownesses_;  ///< for each track with two times, their difference over light's
  std::size_t in_time_ = 0;
};

}  // namespace sagitta::checks
