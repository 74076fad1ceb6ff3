// What all stages assume of the tracks that are looked for. Each stage's own numbers are in its folder's config.hpp.
//
// Cuts are in standard deviations or log-likelihoods where they can be, so that they hold for any detector. A number
// without a unit is a count, a ratio or a natural logarithm.
#pragma once

#include "common/event/units.hpp"

namespace sagitta::tracking {

struct TrackingConfig {
  /// Half the length of the luminous region, in its standard deviations. One collision in 16,000 lies outside.
  static constexpr float kBeamSigmas = 4;
  /// mm. The usual impact parameter of the daughters of b and c hadrons, which count as prompt.
  static constexpr float kHeavyFlavourImpact = 0.15F;
  /// The sine of the largest angle to the radius at which a track is looked for.
  static constexpr float kSteepestCrossing = 0.9F;
  /// The margin of a seeding window, in standard deviations. A lost hit costs one seed of a track's several.
  static constexpr float kWindowSigmas = 3;
  /// The slowest particle whose times are expected.
  static constexpr float kHeaviestMass = kProtonMass;
  /// The least cosine of incidence that is reckoned with. It bounds the path through a layer that a track grazes.
  static constexpr float kGrazingCosine = 0.05F;
};

}  // namespace sagitta::tracking
