// A track's state and its transport through the field.
//
// The state is a point on the track with the direction there. Its errors are taken in the track's own frame: sideways
// in the transverse plane, in azimuth, in q/pT, in z, and in the slope dz/ds. That frame is the same on barrels and
// discs, and at the beam it is the frame of the result.
#pragma once

#include "common/model/track.hpp"
#include "worker/tracking/lanes/functions.hpp"
#include "worker/tracking/tables.hpp"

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

/// A cylinder or a plane to go to, in each lane.
struct Target {
  Real radius2;
  Real z;
  Mask is_disc;
};

SAGITTA_INLINE Arc arc_to_cylinder(const TrackState& state, Real radius2) {
  const Real k = state.curvature();
  const Real outwards = state.ahead(state.at.x, state.at.y);
  const Real gap = radius2 - state.at.radius2();
  const Real root2 =
      outwards * outwards + gap * ((k * state.left(state.at.x, state.at.y) + 1.0F) - Real(k * k) * Real(gap * 0.25F));
  return Arc::of_tangent(gap / (outwards + sqrt(max(root2, 0.0F))), k, root2 > 0.0F);
}

SAGITTA_INLINE Arc arc_to_plane(const TrackState& state, Real z) {
  constexpr float kEighthTurn2 = kPi * kPi / 16;
  const Real length = (z - state.at.z) / state.slope;
  const Real half2 = square(state.curvature() * length * 0.5F);
  return {length * tan_ratio(min(half2, kEighthTurn2)), length, half2 < kEighthTurn2};
}

SAGITTA_INLINE Arc arc_to(const TrackState& state, const Target& target) {
  if (none(target.is_disc)) return arc_to_cylinder(state, target.radius2);
  const Arc plane = arc_to_plane(state, target.z);
  if (none(~target.is_disc)) return plane;
  const Arc cylinder = arc_to_cylinder(state, target.radius2);
  return {select(target.is_disc, plane.tangent, cylinder.tangent),
          select(target.is_disc, plane.length, cylinder.length),
          (target.is_disc & plane.exists) | (~target.is_disc & cylinder.exists)};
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
  const Real swerve = k * shape.lever;
  const Real sine = k * shape.ahead;
  const Real cosine = 1.0F - k * swerve;
  state.at = state.moved(shape.ahead, swerve, state.slope * arc.length);
  state.turn(cosine, sine);

  // A displaced track takes a longer or shorter way to the same frame, which shows in z.
  const Real height_by_side = -(state.slope * sine);
  const Real height_by_phi = -(state.slope * swerve);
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

/// Takes the state to its closest approach to a line along z, and returns the lanes that got there.
SAGITTA_INLINE Mask go_to_line(TrackState& state, Real x, Real y) {
  const Arc arc = arc_to_line(state, x, y);
  transport(state, arc.only(arc.exists));
  return arc.exists;
}

/// What the field at a point does to a track with the state's direction.
struct FieldEffect {
  Real bend;
  Real tilt;  ///< change of the dip angle per unit of transverse path and of q/pT
};

SAGITTA_INLINE FieldEffect field_effect(const FieldGrid& grid, const TrackState& state, const Point& at) {
  const Real r = max(sqrt(at.radius2()), 1e-3F);
  const Real across = clamp(r * grid.r_nodes_per_mm, 0.0F, static_cast<float>(grid.r_nodes - 1));
  const Real along = clamp((at.z - grid.z_min) * grid.z_nodes_per_mm, 0.0F, static_cast<float>(grid.z_nodes - 1));
  const Int column = min(truncate(across), grid.r_nodes - 2);
  const Int row = min(truncate(along), grid.z_nodes - 2);
  const Int corner = row * grid.r_nodes + column;
  const auto blend = [&](const float* values) __attribute__((always_inline)) -> Real {
    const auto in_row = [&](const float* nodes) __attribute__((always_inline)) -> Real {
      const Real inner = gather(nodes, corner);
      return inner + (gather(nodes + 1, corner) - inner) * (across - to_real(column));
    };
    const Real lower = in_row(values);
    return lower + (in_row(values + grid.r_nodes) - lower) * (along - to_real(row));
  };
  const Real radial = blend(grid.br) / r;
  return {(Real(radial * state.slope) * state.ahead(at.x, at.y) - blend(grid.bz)) * kCurvaturePerTesla,
          Real(radial * kCurvaturePerTesla) * state.left(at.x, at.y)};
}

/// Takes the moving lanes to the target, and returns those that got there. `arc` is the way in the field of the
/// step before; with a map it is found anew in the field along it.
SAGITTA_INLINE Mask advance(TrackState& state, const FieldGrid& field, const Target& target, const Arc& arc,
                            Mask moving) {
  Arc step = arc.only(moving);
  if (field.r_nodes == 0) {
    transport(state, step);
    return step.exists;
  }
  const auto effect_after = [&](Real path) __attribute__((always_inline)) {
    TrackState there = state;
    const Real angle = state.curvature() * path;
    there.turn(1.0F - angle * angle * 0.5F, angle);
    return field_effect(field, there, state.moved(path, angle * path * 0.5F, state.slope * path));
  };
  // A long step feels the field at its two Gauss points, and swerves more where it is stronger.
  constexpr float kLongStep = 200;  // mm along z
  constexpr float kGauss = 0.288675F;
  const Mask is_long = abs(state.slope * step.length) > kLongStep;
  FieldEffect effect = effect_after(step.length * select(is_long, 0.5F - kGauss, 0.5F));
  Real swerve = 0.0F;
  if (any(is_long)) {
    const FieldEffect later = effect_after(step.length * (0.5F + kGauss));
    swerve = select(
        is_long, Real((effect.bend - later.bend) * state.q_over_pt) * Real(square(step.length) * (kGauss / 2)), 0.0F);
    effect = {select(is_long, (effect.bend + later.bend) * 0.5F, effect.bend),
              select(is_long, (effect.tilt + later.tilt) * 0.5F, effect.tilt)};
  }
  const Real half_tilt = select(step.exists, effect.tilt * state.q_over_pt * step.length * 0.5F, 0.0F);
  const auto tilt = [&]() __attribute__((always_inline)) {
    state.q_over_pt += Real(half_tilt * state.slope) * state.q_over_pt;
    state.slope += half_tilt * (state.slope * state.slope + 1.0F);
  };
  state.bend = select(step.exists, effect.bend, state.bend);
  tilt();
  step = arc_to(state, target).only(step.exists);
  transport(state, step);
  state.at = state.moved(0.0F, swerve, 0.0F);
  tilt();
  return step.exists;
}

}  // namespace sagitta::tracking::SAGITTA_LANES
