// A track's state and its transport along a helix.
//
// The state is a point on the track with the direction there. Its errors are taken in the track's own frame: sideways
// in the transverse plane, in azimuth, in q/pT, in z, and in the slope dz/ds. That frame is the same on barrels and
// discs, and at the beam it is the frame of the result.
#pragma once

#include "common/event/track.hpp"
#include "tracking/data/tables.hpp"
#include "tracking/simd/math.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

inline constexpr int kSideways = kD0;
inline constexpr int kHeight = kZ0;
inline constexpr int kSlope = kEta;

struct Point {
  Real x, y, z;

  [[nodiscard]] SAGITTA_INLINE Real radius2() const { return x * x + y * y; }
};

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

/// A step along the circle, of at most a quarter turn. With `tangent` = 2 tan(angle / 2) / curvature the circle is
/// rational, so no step needs a sine, and a straight track is no special case.
struct Arc {
  Real tangent;
  Real length;  ///< in the transverse plane; negative goes backwards
  Mask exists;

  SAGITTA_INLINE static Arc of_tangent(Real tangent, Real curvature, Mask exists) {
    const Real half2 = square(curvature * tangent * 0.5F);
    return {tangent, tangent * atan_ratio(min(half2, 1.0F)), exists & (half2 < 1.0F)};
  }

  /// A lane that stays has a step of zero, which changes no bit of its state.
  [[nodiscard]] SAGITTA_INLINE Arc only(Mask moving) const {
    const Mask moves = moving & exists;
    return {select(moves, tangent, 0.0F), select(moves, length, 0.0F), moves};
  }
};

/// A cylinder, a disc or a plane to go to, in each lane.
struct Target {
  Real across;  ///< a cylinder's radius squared, or a plane's x
  Real z;
  Mask is_disc;
  bool is_plane;

  SAGITTA_INLINE static Target through(const Tables& tables, const Point& point, Mask is_disc) {
    return {tables.has_walls ? point.x : point.radius2(), point.z, is_disc, tables.has_walls};
  }
  SAGITTA_INLINE static Target layer_at(const Tables& tables, Real position, Mask is_disc) {
    return {tables.has_walls ? position : Real(square(position)), position, is_disc, tables.has_walls};
  }
};

SAGITTA_INLINE Arc arc_to_plane(const TrackState& state, Real x) {
  const Real gap = x - state.at.x;
  const Real turning = gap * state.curvature();
  const Real root2 = state.cos_phi * state.cos_phi - turning * (turning + (state.sin_phi + state.sin_phi));
  return Arc::of_tangent((gap + gap) / (state.cos_phi + sqrt(max(root2, 0.0F))), state.curvature(),
                         (root2 > 0.0F) & (state.cos_phi > 0.0F));
}

SAGITTA_INLINE Arc arc_to_cylinder(const TrackState& state, Real radius2) {
  const Real k = state.curvature();
  const Real outwards = state.ahead(state.at.x, state.at.y);
  const Real gap = radius2 - state.at.radius2();
  const Real root2 =
      outwards * outwards + gap * ((k * state.left(state.at.x, state.at.y) + 1.0F) - Real(k * k) * Real(gap * 0.25F));
  return Arc::of_tangent(gap / (outwards + sqrt(max(root2, 0.0F))), k, root2 > 0.0F);
}

SAGITTA_INLINE Arc arc_to_disc(const TrackState& state, Real z) {
  constexpr float kEighthTurn2 = kPi * kPi / 16;
  const Real length = (z - state.at.z) / state.slope;
  const Real half2 = square(state.curvature() * length * 0.5F);
  return {length * tan_ratio(min(half2, kEighthTurn2)), length, half2 < kEighthTurn2};
}

SAGITTA_INLINE Arc arc_to(const TrackState& state, const Target& target) {
  if (target.is_plane) return arc_to_plane(state, target.across);
  if (none(target.is_disc)) return arc_to_cylinder(state, target.across);
  const Arc disc = arc_to_disc(state, target.z);
  if (none(~target.is_disc)) return disc;
  const Arc cylinder = arc_to_cylinder(state, target.across);
  return {select(target.is_disc, disc.tangent, cylinder.tangent), select(target.is_disc, disc.length, cylinder.length),
          (target.is_disc & disc.exists) | (~target.is_disc & cylinder.exists)};
}

/// To the closest approach to a line along z.
SAGITTA_INLINE Arc arc_to_line(const TrackState& state, Real x, Real y) {
  const Real k = state.curvature();
  const Real ahead = state.ahead(x - state.at.x, y - state.at.y);
  const Real inside = 1.0F - k * state.left(x - state.at.x, y - state.at.y);
  return Arc::of_tangent((ahead + ahead) / (inside + sqrt(inside * inside + square(k * ahead))), k, all_lanes_if(true));
}

/// sin(angle) / curvature and (1 - cos(angle)) / curvature^2.
struct ArcShape {
  Real ahead, lever;

  SAGITTA_INLINE ArcShape(const Arc& arc, Real curvature)
      : ahead(arc.tangent / (square(curvature * arc.tangent * 0.5F) + 1.0F)), lever(ahead * arc.tangent * 0.5F) {}
};

SAGITTA_INLINE Point end_of(const TrackState& state, const Arc& arc) {
  const ArcShape shape(arc, state.curvature());
  return state.moved(shape.ahead, state.curvature() * shape.lever, state.slope * arc.length);
}

/// Moves the state and its covariance along the arc.
SAGITTA_INLINE void transport(TrackState& state, const Arc& arc) {
  const Real k = state.curvature();
  const ArcShape shape(arc, k);
  const Real sideways = k * shape.lever;
  const Real sine = k * shape.ahead;
  const Real cosine = 1.0F - k * sideways;
  state.at = state.moved(shape.ahead, sideways, state.slope * arc.length);
  state.turn(cosine, sine);

  // A displaced track takes a longer or shorter way to the same frame, which shows in z.
  const Real height_by_side = -(state.slope * sine);
  const Real height_by_phi = -(state.slope * sideways);
  const Real side_by_q = state.bend * shape.lever;
  const Real height_by_q = Real(height_by_side * side_by_q) * (1.0F / 3);
  const Real phi_by_side = -(k * sine);
  const Real phi_by_q = state.bend * shape.ahead;
  const auto apply_jacobian = [&](Real(&e)[kParameters]) __attribute__((always_inline)) {
    const Real side = cosine * e[kSideways] + (shape.ahead * e[kPhi] + side_by_q * e[kQOverPt]);
    e[kHeight] = height_by_side * e[kSideways] +
                 (height_by_phi * e[kPhi] + (height_by_q * e[kQOverPt] + (arc.length * e[kSlope] + e[kHeight])));
    e[kPhi] = phi_by_side * e[kSideways] + (cosine * e[kPhi] + phi_by_q * e[kQOverPt]);
    e[kSideways] = side;
  };
  Real half[kParameters][kParameters];
  SAGITTA_UNROLL for (int column = 0; column < kParameters; ++column) {
    SAGITTA_UNROLL for (int row = 0; row < kParameters; ++row) half[column][row] = state.cov(row, column);
    apply_jacobian(half[column]);
  }
  SAGITTA_UNROLL for (int row = 0; row < kParameters; ++row) {
    Real whole[kParameters];
    SAGITTA_UNROLL for (int column = 0; column < kParameters; ++column) whole[column] = half[column][row];
    apply_jacobian(whole);
    SAGITTA_UNROLL for (int column = 0; column <= row; ++column) state.cov(row, column) = whole[column];
  }
}

}  // namespace sagitta::tracking::SAGITTA_LANES
