// A track's state: a point on it with the direction there.
//
// Its errors are in the track's own frame: loc0 to its left in the transverse plane, the azimuth, q/pT, loc1 along z,
// and the slope dz/ds. That frame is the same on every kind of surface, and at the beam it is the frame of the result.
#pragma once

#include "common/event/track.hpp"
#include "tracking/data/workspace.hpp"
#include "tracking/simd/math.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

enum Direction : std::int8_t { kInwards = -1, kOutwards = 1 };

inline constexpr int kLoc0 = kD0;
inline constexpr int kLoc1 = kZ0;
inline constexpr int kSlope = kEta;

struct Point {
  Real x, y, z;

  [[nodiscard]] SAGITTA_INLINE Real radius2() const { return x * x + y * y; }
};

SAGITTA_INLINE Point hit_at(const Workspace& work, Int hit) {
  return {gather(work.x, hit), gather(work.y, hit), gather(work.z, hit)};
}

struct TrackState {
  Point at;
  Real cos_phi, sin_phi;
  Real slope;
  Real q_over_pt;
  Real bend;  ///< curvature per unit of q/pT in the field here; positive turns anticlockwise
  Real covariance[kCovarianceSize];

  [[nodiscard]] SAGITTA_INLINE Real curvature() const { return bend * q_over_pt; }
  /// The parts of a transverse vector along the track and to its left.
  [[nodiscard]] SAGITTA_INLINE Real ahead(Real x, Real y) const { return x * cos_phi + y * sin_phi; }
  [[nodiscard]] SAGITTA_INLINE Real left(Real x, Real y) const { return y * cos_phi - x * sin_phi; }
  SAGITTA_INLINE Real& cov(int row, int column) { return covariance[packed(row, column)]; }
  [[nodiscard]] SAGITTA_INLINE Real cov(int row, int column) const { return covariance[packed(row, column)]; }

  [[nodiscard]] SAGITTA_INLINE Point moved(Real forwards, Real leftwards, Real upwards) const {
    return {(at.x + forwards * cos_phi) - leftwards * sin_phi, (at.y + forwards * sin_phi) + leftwards * cos_phi,
            at.z + upwards};
  }

  SAGITTA_INLINE void turn(Real cosine, Real sine) {
    const Real turned = cos_phi * cosine - sin_phi * sine;
    sin_phi = sin_phi * cosine + cos_phi * sine;
    cos_phi = turned;
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
