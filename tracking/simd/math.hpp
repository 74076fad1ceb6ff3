// Elementary functions as polynomials, because those of the C and CUDA libraries differ in their last bits.
#pragma once

#include "common/event/units.hpp"
#include "tracking/simd/lanes.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

template <class... Higher>
SAGITTA_INLINE Real polynomial(Real x, float constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return constant;
  } else {
    return polynomial(x, higher...) * x + constant;
  }
}

/// atan(x) / x from x^2, good to 2e-8 for |x| <= 1. Two halves shorten the chain of dependent steps.
SAGITTA_INLINE Real atan_ratio(Real x2) {
  const Real x4 = x2 * x2;
  return polynomial(x4, 0.999999982F, 0.19991872F, 0.106183706F, 0.0421376235F, 0.00276628348F) +
         x2 * polynomial(x4, -0.333330367F, -0.141977978F, -0.0745685482F, -0.015731249F);
}

/// tan(x) / x from x^2, good to 1e-7 for |x| <= pi/4.
SAGITTA_INLINE Real tan_ratio(Real x2) {
  return polynomial(x2, 945.0F, -105.0F, 1.0F) / polynomial(x2, 945.0F, -420.0F, 15.0F);
}

/// An arc's length over its chord, from the square of curvature * chord / 2; good to 6e-4 up to 0.9.
SAGITTA_INLINE Real arc_ratio(Real x2) { return polynomial(x2, 1.0F, 0.159F, 0.163F, -0.2262F, 0.2976F); }

SAGITTA_INLINE Real atan2(Real y, Real x) {
  const Real ratio = min(abs(x), abs(y)) / max(max(abs(x), abs(y)), 1e-20F);
  Real angle = ratio * atan_ratio(ratio * ratio);
  angle = select(abs(y) > abs(x), kPi / 2 - angle, angle);
  angle = select(x < 0.0F, kPi - angle, angle);
  return select(y < 0.0F, -angle, angle);
}

/// The natural logarithm of a positive number.
SAGITTA_INLINE Real log(Real x) {
  constexpr int kRootHalf = 0x3F3504F3;
  constexpr int kOne = 0x3F800000;
  const Int shifted = to_bits(x) + (kOne - kRootHalf);
  const Real mantissa = from_bits((shifted & 0x007FFFFF) + kRootHalf);
  const Real s = (mantissa - 1.0F) / (mantissa + 1.0F);
  return to_real((shifted >> 23) - 127) * 0.693147181F +
         s * polynomial(s * s, 2.0F, 2.0F / 3, 2.0F / 5, 2.0F / 7, 2.0F / 9);
}

/// A number's bits are nearly linear in its logarithm; these use that and are good to 0.03 in the logarithm.
inline constexpr float kLogPerBit = 0.693147181F / (1 << 23);
inline constexpr float kLogOffset = 88;
SAGITTA_INLINE Real rough_log(Real x) { return to_real(to_bits(x)) * kLogPerBit - kLogOffset; }
SAGITTA_INLINE Real rough_exp(Real x) { return from_bits(truncate((x + kLogOffset) * (1 / kLogPerBit))); }

/// An azimuth as an integer of which 2^32 make a turn, so that sums and differences wrap by themselves.
SAGITTA_INLINE Int to_phi_fixed(Real radians) { return truncate(clamp(radians, -kPi, kPi) * (0x1p30F / kTwoPi)) << 2; }
SAGITTA_INLINE Real to_radians(Int phi_fixed) { return to_real(phi_fixed) * (kTwoPi / 4294967296.0F); }

}  // namespace sagitta::tracking::SAGITTA_LANES
