#pragma once

#include <cmath>
#include <vector>

#include "tracking/vertexing/vertex_fit.hpp"

namespace sagitta::tracking {

inline double radius_of(const Position& point) { return std::sqrt(point[0] * point[0] + point[1] * point[1]); }

/// A track that misses the beam, from there to its first hit.
class DisplacedTrack {
 public:
  DisplacedTrack(const Plan& plan, const Track& fitted, const Position& first_hit_in_lab);

  [[nodiscard]] const Trajectory& path_near(const Position& point) const;
  [[nodiscard]] double start_radius() const { return start_radius_; }
  /// The places before both first hits where the two may have been made together.
  [[nodiscard]] std::vector<Position> intersections(const DisplacedTrack& other) const;

 private:
  static std::vector<Position> crossings(const DisplacedTrack& a, const DisplacedTrack& b, double furthest);
  static std::vector<Position> near_misses(const DisplacedTrack& a, const DisplacedTrack& b, double furthest);

  std::vector<Trajectory> paths_;  ///< one, or behind a target one for each stretch of x
  double start_radius_;
  double tolerance_;  ///< how far it may seem to pass from another track that it meets
};

}  // namespace sagitta::tracking
