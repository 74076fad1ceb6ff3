#include "tracking/vertexing/displaced_track.hpp"

#include <algorithm>

#include "tracking/vertexing/config.hpp"

namespace sagitta::tracking {
namespace {}  // namespace

DisplacedTrack::DisplacedTrack(const Plan& plan, const Track& fitted, const Position& first_hit_in_lab)
    : paths_{Trajectory(fitted, plan)} {
  const Detector& detector = plan.detector();
  const Position start = plan.frame().point_of(first_hit_in_lab);
  start_radius_ = radius_of(start);
  const double error = std::sqrt(known(fitted.covariance[packed(kZ0, kZ0)]));
  tolerance_ = detector.has_target
                   ? VertexingConfig::kTargetCrossingSigmas * error + VertexingConfig::kTargetCrossingDistance
                   : VertexingConfig::kCrossingSigmas * error + VertexingConfig::kCrossingDistance;
  for (int stretch = 1; detector.has_target && (stretch - 1) * VertexingConfig::kHelixStretch < start[0]; ++stretch)
    paths_.emplace_back(Trajectory(paths_.back())).move_near(stretch * VertexingConfig::kHelixStretch);
}

const Trajectory& DisplacedTrack::path_near(const Position& point) const {
  const double stretch = point[0] / VertexingConfig::kHelixStretch + 0.5;
  return paths_[stretch > 0 ? static_cast<std::size_t>(std::min(stretch, static_cast<double>(paths_.size() - 1))) : 0];
}

std::vector<Position> DisplacedTrack::intersections(const DisplacedTrack& other) const {
  const double furthest = std::min(start_radius_, other.start_radius_) + VertexingConfig::kCrossingSlack;
  return paths_.size() > 1 ? near_misses(*this, other, furthest) : crossings(*this, other, furthest);
}

/// The places, up to a radius, where two helices cross.
std::vector<Position> DisplacedTrack::crossings(const DisplacedTrack& a, const DisplacedTrack& b, double furthest) {
  std::vector<Position> points;
  for (Position point : a.paths_.front().intersections(b.paths_.front())) {
    if (!(radius_of(point) < furthest)) continue;
    point[2] = a.paths_.front().z_near(point);
    if (std::abs(point[2] - b.paths_.front().z_near(point)) <= a.tolerance_ + b.tolerance_) points.push_back(point);
  }
  return points;
}

/// Behind a target two tracks may part along the field alone, so it is their distance in space that must be least.
std::vector<Position> DisplacedTrack::near_misses(const DisplacedTrack& a, const DisplacedTrack& b, double furthest) {
  std::vector<Position> points;
  std::array<double, 2> before{};
  bool was_closing = false;
  for (int stretch = 0; (stretch - 1) * VertexingConfig::kHelixStretch < furthest; ++stretch) {
    const double x = stretch * VertexingConfig::kHelixStretch;
    const Position first = a.path_near({x, 0, 0}).passing(x);
    const Position second = b.path_near({x, 0, 0}).passing(x);
    const std::array change{first[1] - second[1] - before[0], first[2] - second[2] - before[1]};
    const double share =
        -(before[0] * change[0] + before[1] * change[1]) / (change[0] * change[0] + change[1] * change[1]);
    if (stretch > 0 && share < 1 && (share > 0 || was_closing)) {
      const double taken = std::max(share, 0.0);
      const double place = x - (1 - taken) * VertexingConfig::kHelixStretch;
      const Position gap{before[0] + taken * change[0], before[1] + taken * change[1], 0};
      if (radius_of(gap) < a.tolerance_ + b.tolerance_) points.push_back(a.path_near({place, 0, 0}).passing(place));
    }
    was_closing = stretch > 0 && share >= 1;
    before = {first[1] - second[1], first[2] - second[2]};
  }
  return points;
}

}  // namespace sagitta::tracking
