// The cuts of track following. A score is the log-likelihood ratio of hits being a track against being unrelated.
#pragma once

namespace sagitta::tracking {

struct FollowingConfig {
  // Roads.

  /// The chi2 of two degrees of freedom at a road's edge. It is wide, for the tails of scattering; the score decides.
  static constexpr float kRoadChi2 = 30;
  /// Radians. The largest half width of a road, which must not wrap around.
  static constexpr float kMaxRoadPhi = 0.5F;
  /// With more hits in one phi bin of a road, the rest are skipped and the event is marked saturated. A power of two.
  static constexpr int kMaxRoadHits = 4096;
  /// Added to the chi2 of a hit that is on a track already, so that of two near hits the unused one is taken.
  static constexpr float kUsedHitChi2 = 6;
  /// The most that missing the beam counts against a hit of the innermost barrel, as for a track of a decay.
  static constexpr float kMaxBeamPullChi2 = 10;
  /// The density of hits is counted over so many bins on either side of a road, which hold about ten.
  static constexpr int kDensityBins = 12;
  /// The least fraction of a layer's hits that counts as unused, in three dimensions and in two. Used hits cluster.
  static constexpr float kMinUnusedFraction = 0.03F;
  static constexpr float kMinUnusedFraction2D = 1.0F / 8;
  /// Beyond a chi2 of 8, -log of the likelihood is this straight line, for the tails of hard scattering.
  static constexpr float kTailPerChi2 = 0.125F;
  static constexpr float kTailOffset = 3;

  // Holes.

  /// More holes in a row end a track. One counts only where the layer has kHitsOfWorkingLayer other hits near the road.
  static constexpr int kMaxHolesInRow = 2;
  static constexpr int kHitsOfWorkingLayer = 2;
  /// The most that all other holes cost together: they may lie in a dead region, which one track in 150 meets.
  static constexpr float kDeadRegionCost = 5;
  /// The most that holes after the last hit cost: one particle in twenty stops in the tracker.
  static constexpr float kEndingCost = 3;

  // Scores.

  /// A candidate needs this to become a track. An event's 20,000 seeds then give about one chance track.
  static constexpr float kMinScore = 10;
  /// A prompt seed whose score falls to this on its way inwards hardly ever recovers, and is dropped.
  static constexpr float kAbandonScore = -3;
  /// A displaced seed may be all that its track has up to there, so it goes on outwards with this score.
  static constexpr float kMinDisplacedSeedScore = -kMinScore / 2;
  /// Where a displaced track may have begun, a further hit must add this.
  static constexpr float kMinInnerHitScore = 1.5F;
  /// The log of a round's seeds for which kMinScore is the right cut. More trials raise it, fewer lower it.
  static constexpr float kLogOfUsualSeeds = 7;
  /// Added to the seeds, so that the cut cannot fall by more than about 3.
  static constexpr int kMinSeeds = 50;

  // Times.

  /// A track's 1 / beta lies between 1 and a proton's. These shares of that range are its usual value and its spread.
  static constexpr float kUsualLagShare = 0.2F;
  static constexpr float kLagSpreadShare = 0.3F;
  /// The relative error of the length of its flight, from those of its direction.
  static constexpr float kFlightError = 0.01F;

  // Where a track comes from.

  /// The score of a track that points exactly at the beam spot. A usual prompt track's is then near 1.
  static constexpr float kBeamScore = 2;
  /// One track in twenty comes from a decay in flight, and misses the beam by about 1 mm (the square, in mm^2).
  static constexpr float kDecayCost = 3;
  static constexpr float kDecayImpact2 = 1;
  /// Below 1 GeV a road can hold other tracks' hits in several layers in a row. A candidate that has a hole, or misses
  /// the beam by three standard deviations, may have followed them, and waits for one from an inner seed.
  static constexpr float kStrayingQOverPt = 1;
  static constexpr float kStrayingImpactChi2 = 9;
  /// Without a field, the most that a track gains from few hits lining up with the beam. It must still earn some score.
  static constexpr float kMaxAlignmentScore = kMinScore * 0.8F;
  /// A displaced track may pass the limit on d0 by three standard deviations (their square) and 1 mm (in mm^2).
  static constexpr float kImpactChi2 = 9;
  static constexpr float kImpactSlack2 = 1;
  /// The score of one that passes further out. No hits can make up for it.
  static constexpr float kOutOfRangeScore = -100;

  // A seed's momentum.

  /// Its q/pT is held to so many times the softest track's.
  static constexpr float kMaxSeedSoftness = 2;
  /// The relative variance of a dipole's bending power, when it is not taken along the track's own path.
  static constexpr float kDipoleBendVariance = 0.1F * 0.1F;
  /// The variance from a displaced seed's three hits is inflated by this, since the filter uses them again.
  static constexpr float kSeedVarianceInflation = 50;
  /// Such a seed is dropped if its q/pT is three standard deviations (their square) and 5% beyond the softest track's.
  static constexpr float kSeedMomentumChi2 = 9;
  static constexpr float kSeedMomentumSlack = 1.05F;

  // Further hits where modules overlap.

  /// The chi2 of two degrees of freedom up to which one is added. Along a long strip the error is flat and has no
  /// tails.
  static constexpr float kOverlapChi2 = 16;
  static constexpr float kCoarseOverlapChi2 = kOverlapChi2 / 3;
  /// The same for the one degree of freedom of a strip on a module, or of a time.
  static constexpr float kSingleOverlapChi2 = 12;
  /// Two hits are in different sensors if their depths differ by a sensor's thickness (mm) and by four standard
  /// deviations of a difference (in variances of one hit).
  static constexpr float kSensorThickness = 0.15F;
  static constexpr float kMinDepthVariances = 32;
  /// The most that one adds to the score, since it may be the second hit of another particle.
  static constexpr float kMaxOverlapScore = 3;
  /// They are looked for on candidates that lack no more than this of kMinScore.
  static constexpr float kMaxScoreFromOverlaps = 6;
};

}  // namespace sagitta::tracking
