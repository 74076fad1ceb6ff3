#pragma once

#include <memory>
#include <optional>

#include "common/event/event.hpp"
#include "tracking/backends/device.hpp"
#include "validation/checks/contradiction.hpp"

namespace sagitta::checks {

/// In a field that is given as 0 the finder may return only the few tracks that are truly straight, and those show
/// nothing. So the first events with few hits on tracks are searched again in a field. It serves colliders only.
class FieldTrial {
 public:
  /// Both must outlive it. Without a device it tries nothing.
  FieldTrial(const Detector& detector, tracking::Device* device) : detector_(&detector), device_(device) {}

  void add(HitColumns hits, const Reconstruction& found);
  /// If arcs hold far more of the hits than straight tracks do.
  [[nodiscard]] std::optional<Contradiction> contradiction() const;

 private:
  void search(HitColumns hits);

  const Detector* detector_;
  tracking::Device* device_;
  std::shared_ptr<const tracking::Plan> plan_;
  std::size_t hits_tried_ = 0;
  std::size_t hits_on_lines_ = 0;  ///< of all events, searched again or not
  std::size_t hits_on_arcs_ = 0;
  std::size_t arcs_ = 0;
};

}  // namespace sagitta::checks
