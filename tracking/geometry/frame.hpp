#pragma once

#include <array>

#include "common/detector/detector.hpp"
#include "common/event/event.hpp"

namespace sagitta::tracking {

/// The coordinates that tracks are found in. They have the field along z, so that one helix and one filter serve
/// every detector. In a collider they are the laboratory's. Behind a target x runs along the beam from the target.
class Frame {
 public:
  /// An axis in terms of one of the laboratory's: sign * (source - origin).
  struct Axis {
    int source;
    float sign;
    float origin;
  };

  /// The detector must outlive the frame.
  explicit Frame(const Detector& detector);

  [[nodiscard]] const std::array<Axis, 3>& axes() const { return axes_; }
  [[nodiscard]] const Detector& detector() const { return *detector_; }
  [[nodiscard]] const BeamSpot& beam() const { return beam_; }
  [[nodiscard]] Triple field_at(const Triple& point) const { return turned(detector_->field.at(point_in_lab(point))); }

  template <class T>
  [[nodiscard]] std::array<T, 3> turned(const std::array<T, 3>& lab) const {
    return {axes_[0].sign * lab[axes_[0].source], axes_[1].sign * lab[axes_[1].source],
            axes_[2].sign * lab[axes_[2].source]};
  }
  template <class T>
  [[nodiscard]] std::array<T, 3> turned_back(const std::array<T, 3>& vector) const {
    std::array<T, 3> lab{};
    for (int axis = 0; axis < 3; ++axis) lab[axes_[axis].source] = axes_[axis].sign * vector[axis];
    return lab;
  }
  template <class T>
  [[nodiscard]] std::array<T, 3> point_of(std::array<T, 3> lab) const {
    for (const Axis& axis : axes_) lab[axis.source] -= axis.origin;
    return turned(lab);
  }
  template <class T>
  [[nodiscard]] std::array<T, 3> point_in_lab(const std::array<T, 3>& point) const {
    std::array<T, 3> lab = turned_back(point);
    for (const Axis& axis : axes_) lab[axis.source] += axis.origin;
    return lab;
  }

  /// Rewrites the tracks' parameters and the vertices' positions, with their errors.
  void take_to_lab(Reconstruction& found) const;

 private:
  void take_to_lab(Track& track) const;
  void take_to_lab(Vertex& vertex) const;

  const Detector* detector_;
  std::array<Axis, 3> axes_{{{0, 1, 0}, {1, 1, 0}, {2, 1, 0}}};
  BeamSpot beam_;
};

}  // namespace sagitta::tracking
