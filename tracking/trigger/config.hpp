// The definitions behind the cuts of a menu.
#pragma once

namespace sagitta::tracking {

struct TriggerConfig {
  /// A cut on pT applies to the value so many standard deviations below the fitted one, in 1/pT. A badly measured track
  /// then cannot fire a line.
  static constexpr float kPtSigmas = 2;
  /// The radius of the isolation cone in eta and phi, as is usual for leptons.
  static constexpr float kIsolationCone = 0.3F;
  /// mm. Tracks further apart in z0 are from other collisions, and do not count against isolation.
  static constexpr float kSameCollisionZ = 2;
};

}  // namespace sagitta::tracking
