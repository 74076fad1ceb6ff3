// Where a helix meets a plane, a cylinder, a disc or a line, and at what angle.
#pragma once

#include "tracking/data/track_state.hpp"
#include "tracking/simd/records.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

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

/// A surface to go to, in each lane.
struct Target {
  Real level;  ///< a cylinder's radius squared, or a plane's x
  Real z;      ///< a disc's
  Mask is_disc;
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

/// How a track meets a surface.
struct Incidence {
  Mask is_disc;
  Real per_radius;    ///< a plane's x stands for its radius
  Real cosine, sine;  ///< of the angle from the track to the radius
  Real per_slope;
  Real obliquity;  ///< area of the surface per area of the track's (loc0, loc1) plane
};

/// Half the size of a road about a track's point, in mm.
struct RoadExtent {
  Real loc0, loc1;
  Real depth;  ///< across the surface
  Real path;   ///< along the track, in the transverse plane
};

SAGITTA_INLINE Real inset_within(Real value, Real low, Real high) { return min(value - low, high - value); }

/// How far inside the edges of a disc or a plane a place on it lies; negative outside.
SAGITTA_INLINE Real inset_on_flat(const Tables& tables, const Records<Surface>& surface, Real first, Real second) {
  Real inset = inset_within(sqrt(first * first + second * second), surface[&Surface::low], surface[&Surface::high]);
  if (!tables.has_outlines) return inset;
  if (tables.has_half_layers)
    inset = min(inset, (first * surface[&Surface::facing_x] + second * surface[&Surface::facing_y]) -
                           surface[&Surface::least_facing]);
  return min(inset, min(inset_within(first, surface[&Surface::first_low], surface[&Surface::first_high]),
                        inset_within(second, surface[&Surface::second_low], surface[&Surface::second_high])));
}

/// The lanes that meet a layer, and how far inside its edges.
struct Arrival {
  Mask lanes;
  Real inset;
};

/// Two coordinates within a layer.
struct ChartPlace {
  Real first, second;
};

/// Where a point is for the table that finds its layer.
struct RadialPlace {
  Real r, axial;
};

}  // namespace sagitta::tracking::SAGITTA_LANES
