// A Kalman vertex fit in its information form, in double precision.
#pragma once

#include <array>
#include <span>

#include "common/model/detector.hpp"
#include "common/model/track.hpp"

namespace sagitta::tracking {

using Position = std::array<double, 3>;
using Symmetric3 = std::array<double, 6>;

/// A fitted track as a helix. Without a field it is a line, and in the plane its z is 0.
class Trajectory {
 public:
  Trajectory(const Track& track, const Detector& detector);

  /// How the track passes a point: two independent distances, in units of their errors.
  struct Miss {
    std::array<double, 2> pull;
    std::array<Position, 2> gradient;  ///< by the point
    /// The track's momentum there, once it is made to go through the point.
    Position momentum;
  };
  [[nodiscard]] Miss miss(const Position& point) const;
  [[nodiscard]] double z_near(const Position& point) const;

  /// Where the two circles cross, or come closest; z is left at 0.
  [[nodiscard]] std::array<Position, 2> meetings(const Trajectory& other) const;

 private:
  [[nodiscard]] double path_to(const Position& point) const;

  double d0_, phi_, q_over_pt_, z0_, slope_, bend_, curvature_, cos_phi_, sin_phi_;
  std::array<double, kCovarianceSize> covariance_{};  ///< with the slope in place of eta
};

struct FittedVertex {
  Position at;
  Symmetric3 covariance;
  double chi2;

  [[nodiscard]] double variance_along(const Position& direction) const;
  /// The chi2 of a track that is not in the fit.
  [[nodiscard]] double distance_of(const Trajectory& track) const;
};

FittedVertex fit_vertex(std::span<const Trajectory* const> tracks, Position start);

}  // namespace sagitta::tracking
