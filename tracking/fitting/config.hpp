// How the Kalman filter starts, and which hits it drops.
#pragma once

namespace sagitta::tracking {

struct FittingConfig {
  /// A hit above this chi2 of two degrees of freedom is an outlier. It is high, for the tails of scattering.
  static constexpr float kOutlierChi2 = 30;
  /// mm^2. A track may seem to pass so far beyond a strip's end, whatever its own error.
  static constexpr float kStripEndVariance = 1;
  /// Of the charged hadrons, so many are kaons and so many protons for each pion, as -log. Their times tell them apart.
  static constexpr float kKaonCost = 2;
  static constexpr float kProtonCost = 2.5F;
  /// A fit that drops a third of its hits starts again from the next layer in, at most so often.
  static constexpr int kRestarts = 2;

  /// A filter starts with this many times the variance of its first estimate, which then has no weight. A larger factor
  /// is beyond single precision.
  static constexpr float kStartInflation = 400;
  /// The same for q/pT in a dipole, where the estimate is that of the following.
  static constexpr float kDipoleStartInflation = 25;
  /// Radians squared. An update must not turn the track by more than 0.1, where the filter stops being linear.
  static constexpr float kLinearAngle2 = 0.01F;
  /// The same for the turn that the start's error of q/pT makes over the lever arm.
  static constexpr float kLinearTurn2 = 0.1F * 0.1F;
  /// The least inflation of the variances of azimuth and of curvature, where those two bounds apply.
  static constexpr float kMinAngleInflation = 4;
  static constexpr float kMinCurvatureInflation = 16;
  /// The field may be half its central value, which makes the variance of q/pT so many times larger.
  static constexpr float kWeakFieldInflation = 4;
  /// The largest start variance of q/pT, in squares of the softest track's.
  static constexpr float kMaxStartVariance = 25;
  /// The variance of the turn along a chord of several steps in a dipole, per squared turn.
  static constexpr float kLongChordTurnVariance = 0.1F;

  /// The variance of a sagitta, in variances of one hit. Three equal hits give 1.5. The fit's start counts the middle
  /// hit alone, since it only sets a scale that is then inflated.
  static constexpr float kSagittaVarianceOfThreeHits = 1.5F;
  static constexpr float kSagittaVarianceOfMiddleHit = 1;

  /// The start aims at the middle hit, unless the track turns by more radians than this on the way there.
  static constexpr float kMaxTurnToMiddleHit = 0.5F;
  /// It then aims at the next layer's hit, if that is at least one part in so many of the way.
  static constexpr float kLeverPartsToNextHit = 8;
  /// mm. In a dipole it always does, unless that layer is only the staggered partner of the first.
  static constexpr float kMaxStagger = 10;
};

}  // namespace sagitta::tracking
