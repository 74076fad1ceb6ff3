// What a layer does to a particle, per unit of path at normal incidence.
#pragma once

#include <cmath>

namespace sagitta {

/// Highland's variance of the scattering angle in one plane, times (beta p)^2, in GeV^2.
inline float scattering_power(float radiation_lengths) {
  if (radiation_lengths <= 0) return 0;
  const float angle = 0.0136F * (1 + 0.038F * std::log(radiation_lengths));
  return angle * angle * radiation_lengths;
}

/// The mean ionisation loss times beta^2, in GeV: 0.42 MeV/mm in silicon, whose radiation length is 93.7 mm.
inline float ionisation_loss(float radiation_lengths) { return 0.039F * radiation_lengths; }

}  // namespace sagitta
