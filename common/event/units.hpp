// Lengths are in mm, momenta in GeV, fields in T and angles in radians, everywhere.
#pragma once

namespace sagitta {

inline constexpr float kPi = 3.14159265358979F;
inline constexpr float kTwoPi = 2 * kPi;

/// Curvature in 1/mm of a track with 1 GeV of transverse momentum in a field of 1 T.
inline constexpr float kCurvaturePerTesla = 0.299792458e-3F;

/// In mm/ns. Times are in ns, but the stages count them in mm of light.
inline constexpr float kSpeedOfLight = 299.792458F;

inline constexpr float kPionMass = 0.13957F;
inline constexpr float kKaonMass = 0.493677F;
inline constexpr float kProtonMass = 0.938272F;

}  // namespace sagitta
