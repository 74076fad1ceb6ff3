// What material does to a particle.
#pragma once

#include <cmath>

#include "common/event/square.hpp"
#include "common/event/units.hpp"

namespace sagitta {

/// What the tracks are taken for. Hits do not tell particles apart, so the default is the commonest.
struct ParticleHypothesis {
  float mass = kPionMass;

  /// 1 / beta^2.
  [[nodiscard]] float per_beta2(float momentum) const { return 1 + square(mass / momentum); }
};

/// Highland's formula for a path of x radiation lengths: angle = 13.6 MeV / (beta p) sqrt(x) (1 + 0.038 ln(x /
/// beta^2)).
inline constexpr float kHighlandGev = 0.0136F;
inline constexpr float kHighlandPerLog = 0.038F;

/// The variance of the scattering angle in one plane after this path, times p^2, in GeV^2.
inline float scattering_power(float radiation_lengths, float per_beta2 = 1) {
  if (radiation_lengths <= 0) return 0;
  const float angle = kHighlandGev * (1 + kHighlandPerLog * std::log(radiation_lengths * per_beta2));
  return angle * angle * radiation_lengths * per_beta2;
}

/// The variance of the kink in azimuth after this path. `secant` is p / pT.
inline float kink_variance(const ParticleHypothesis& particle, float radiation_lengths, float pt, float secant) {
  return scattering_power(radiation_lengths, particle.per_beta2(pt * secant)) / square(pt);
}

inline constexpr float kSiliconRadiationLength = 93.7F;  ///< mm
/// The mean ionisation loss times beta^2 in a radiation length, in GeV: 0.42 MeV/mm in silicon.
inline constexpr float kLossPerRadiationLength = 0.039F;

inline float ionisation_loss(float radiation_lengths) { return kLossPerRadiationLength * radiation_lengths; }

}  // namespace sagitta
