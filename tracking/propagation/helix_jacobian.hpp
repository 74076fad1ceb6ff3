#pragma once

#include "common/event/track.hpp"
#include "tracking/simd/lanes.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// How a helix's parameters at the end of an arc change with those at its start, in the frames of track_state.hpp.
/// The elements that are not named are those of the unit matrix. `T` is Real, or double for the vertex fit.
template <class T, class Scalar = T>
struct HelixJacobian {
  T loc0_by_loc0, loc0_by_phi, loc0_by_q;
  T phi_by_loc0, phi_by_phi, phi_by_q;
  T loc1_by_loc0, loc1_by_phi, loc1_by_q, loc1_by_slope;

  /// For an arc of `length` that turns by an angle a at curvature k = bend * q/pT, `ahead` is sin(a) / k and `lever`
  /// is (1 - cos(a)) / k^2.
  SAGITTA_INLINE HelixJacobian(T k, T bend, T slope, T length, T ahead, T lever) {
    const T sideways = k * lever;
    const T sine = k * ahead;
    loc0_by_loc0 = phi_by_phi = Scalar{1} - k * sideways;
    loc0_by_phi = ahead;
    loc0_by_q = bend * lever;
    phi_by_loc0 = -(k * sine);
    phi_by_q = bend * ahead;
    // A neighbouring track takes a longer or shorter path to the same frame, which shows in z.
    loc1_by_loc0 = -(slope * sine);
    loc1_by_phi = -(slope * sideways);
    loc1_by_q = T(loc1_by_loc0 * loc0_by_q) * (Scalar{1} / 3);  // to first order in a
    loc1_by_slope = length;
  }

  /// Takes a change of the parameters from the start to the end.
  SAGITTA_INLINE void apply(T (&change)[kParameters]) const {
    const T loc0 = loc0_by_loc0 * change[kD0] + (loc0_by_phi * change[kPhi] + loc0_by_q * change[kQOverPt]);
    change[kZ0] =
        loc1_by_loc0 * change[kD0] +
        (loc1_by_phi * change[kPhi] + (loc1_by_q * change[kQOverPt] + (loc1_by_slope * change[kEta] + change[kZ0])));
    change[kPhi] = phi_by_loc0 * change[kD0] + (phi_by_phi * change[kPhi] + phi_by_q * change[kQOverPt]);
    change[kD0] = loc0;
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
