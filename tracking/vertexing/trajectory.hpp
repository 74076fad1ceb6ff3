#pragma once

#include <array>
#include <cmath>

#include "common/event/track.hpp"
#include "tracking/planning/plan.hpp"

namespace sagitta::tracking {

using Position = std::array<double, 3>;

/// A fitted value, or another for one that the detector does not measure.
inline double known(float value, double otherwise = 0) { return std::isnan(value) ? otherwise : value; }

/// A fitted track as a helix, in the finder's frame. Without a field it is a line, and in two dimensions its z is 0.
class Trajectory {
 public:
  /// The plan must outlive it.
  Trajectory(const Track& track, const Plan& plan);

  /// In a dipole's field a helix holds only for a short way. This takes the one that holds near `x`.
  void move_near(double x);

  /// How the track passes a point: two independent distances, in units of their errors.
  struct Residual {
    std::array<double, 2> pull;
    std::array<Position, 2> gradient;  ///< by the point
    /// The track's momentum there, once it is made to go through the point.
    Position momentum;
  };
  [[nodiscard]] Residual residual(const Position& point) const;
  /// Where a track that heads along x is at a nearby x.
  [[nodiscard]] Position passing(double x) const;
  [[nodiscard]] double z_near(const Position& point) const;

  /// Where the two circles cross, or come closest; z is left at 0.
  [[nodiscard]] std::array<Position, 2> intersections(const Trajectory& other) const;

 private:
  /// The sine and cosine, times some length, of the angle that it turns on the way to the point.
  [[nodiscard]] std::array<double, 2> turn_to(const Position& point) const;

  [[nodiscard]] Residual residual_of_helix(const Position& point) const;
  [[nodiscard]] bool holds_at(double x) const;
  void set_bend(double bend);

  const Tables* tables_;
  double cos_phi_, sin_phi_, q_over_pt_, slope_;
  Position at_;
  double bend_ = 0, curvature_ = 0;
  std::array<double, kCovarianceSize> covariance_{};  ///< with the slope in place of eta
};

}  // namespace sagitta::tracking
