// Step lengths in a field map, and the bounds of material effects.
#pragma once

namespace sagitta::tracking {

struct PropagationConfig {
  /// mm along z. A longer step in a solenoid's map reads the field at two points, not one.
  static constexpr float kLongStep = 200;
  /// A dipole's field may have this second difference over a step, as a fraction of its peak.
  static constexpr float kDipoleStepTolerance = 0.13F;
  /// mm. Shorter steps in a dipole cost time for less than a map's own error; longer ones could skip an edge.
  static constexpr float kMinDipoleStep = 30;
  static constexpr float kMaxDipoleStep = 500;
  /// The largest fraction of its momentum that a track loses in one layer. The first-order formula fails beyond it.
  static constexpr float kMaxEnergyLoss = 0.2F;
  /// The variance of that loss over its mean squared: it has a long tail, and slow particles lose more than pions.
  static constexpr float kLossVariance = 0.7F * 0.7F;
  /// The longest transverse path per change of radius that the quick test of a crossing allows: 60 degrees to the
  /// radius.
  static constexpr float kMaxPathPerRadius = 2;
};

}  // namespace sagitta::tracking
