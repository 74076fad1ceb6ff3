// When an event is marked as saturated, or fails as too dense.
#pragma once

namespace sagitta::tracking {

struct SaturationConfig {
  /// The fraction of its hits that were skipped as middle hits: in all passes for it to be saturated, and in the first,
  /// whose windows are the narrowest, for it to fail.
  static constexpr float kSkippedFractionOfSaturated = 0.1F;
  static constexpr float kSkippedFractionOfFailed = 0.5F;
  /// Few chance tracks reach this score. A track below it is weak if it has holes or was one of many trials.
  static constexpr float kTrustedScore = 18;
  /// Tracks look like chance if this fraction of them is weak, by so many standard deviations. One real track in a
  /// hundred is weak, and most chance tracks are.
  static constexpr float kWeakFraction = 1.0F / 3;
  static constexpr float kWeakSigmas = 2;
  /// In two dimensions the later rounds allow missing layers, and make up to so many tracks for each chance peak.
  static constexpr float kChanceTracksPerPeak = 20;
  /// Tracks that have more than this fraction of the hits are real, however weak. Chance has more freedom in 2-D.
  static constexpr float kMaxChanceHitFraction = 2.0F / 3;
  static constexpr float kMaxChanceHitFraction2D = 0.9F;
};

}  // namespace sagitta::tracking
