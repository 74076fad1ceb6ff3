// The cuts and budgets of the Hough transforms and the automaton.
#pragma once

namespace sagitta::tracking {

struct SeedingConfig {
  // The transform in three dimensions.

  /// Two votes are a peak below this chi2 of two degrees of freedom, which keeps 99.75% of true pairs.
  static constexpr float kPeakChi2 = 12;
  /// Seeds for each middle hit. Overlapping modules and chance can give a better peak than the true one.
  static constexpr int kPeaksPerHit = 3;
  /// The same without the beam line, where a peak has one constraint in place of two.
  static constexpr int kDisplacedPeaksPerHit = 6;
  /// The part of a kink's variance that goes to the slope of each of a peak's two votes, prompt and displaced.
  static constexpr float kSlopeKinkShare = 0.7F;
  static constexpr float kDisplacedSlopeKinkShare = 0.6F;
  /// The variance of a displaced vote's direction per squared turn of the softest track, times kPeakChi2. That track
  /// then uses a third of the cut.
  static constexpr float kDisplacedTurnVariance = 1.5F;
  /// The largest squared sine for which the series for an arc's length is used.
  static constexpr float kMaxArcSine2 = 0.85F;
  /// The log of a middle hit's doublets for which FollowingConfig::kMinScore is the right cut. Fewer add to the score.
  static constexpr float kLogOfUsualDoublets = 4;
  /// With more outer doublets chance often finds a hit in every layer, so the track counts towards saturation.
  static constexpr int kManyDoublets = 55;

  /// A middle hit is skipped if it has more pairs of doublets, more doublets on a side, or more hits in that side's
  /// windows. Chance would make far more peaks than are kept, at a cost that grows as the square of the hits.
  static constexpr int kMaxDoubletPairs = 500 * 500;
  static constexpr int kMaxDoubletPairsOnStrips = 200 * 200;  ///< lower, since most such hits are ghosts
  static constexpr int kMaxDoublets = 1024;
  static constexpr int kMaxWindowHits = 32768;

  /// A track through so many layers has two triples of them that share none, and a layer to spare.
  static constexpr int kLongPath = 7;
  /// With three such triples, a middle hit of the third round or of a later one is passed over if the windows on one of
  /// its sides hold more than so many hits at 1 GeV.
  static constexpr int kVeryLongPath = 10;
  static constexpr float kWorthwhileThirdHits = 128;
  static constexpr float kWorthwhileLateHits = 32;
  /// With more hits in a layer than at 200 collisions the first rounds find less, so those numbers grow with the hits.
  /// Times make up for the density, and then they do not.
  static constexpr float kUsualHitsPerLayer = 3500;

  // The automaton.

  /// Triplets for each middle hit. Chains select among them, so there can be more than seeds.
  static constexpr int kTripletsPerHit = 8;
  /// A longer chain of triplets is no likelier to be a track.
  static constexpr int kGenerations = 4;
  /// What a triplet at the chi2 cut loses of its weight of 1. Length then still outweighs fit.
  static constexpr float kWeightLossAtCut = 0.5F;

  // The gap pass.

  /// Windows in so many layers on either side.
  static constexpr int kGapReach = 8;
  static constexpr int kGapReachAmongHalves = 3;  ///< which is six half layers
  /// A peak's rank worsens by this chi2 for each unit of hole cost. The nearest layers go first, since hits between a
  /// seed's are not looked for.
  static constexpr float kChi2PerHoleCost = kPeakChi2 / 2;
  /// A track through no more layers loses its three in a row to one or two missing hits, so it is always looked for.
  static constexpr int kShortPath = 6;
  /// Middle hits in the sample, and one more per kHitsPerGapSample hits behind gaps. It takes a few per cent of the
  /// time.
  static constexpr int kMinGapSample = 40;
  static constexpr int kHitsPerGapSample = 400;
  /// In a sample of fewer than one hit in so many, only sure tracks count: a chance track would predict too many.
  static constexpr int kMaxDenseSampleStride = 32;
  /// Work is counted in hits looked at, of about a nanosecond each. A track is worth ten times the usual time for one.
  static constexpr float kGapWorkPerTrack = 100'000;
  static constexpr int kWorkPerWindow = 30;  ///< to open one
  /// Work for one middle hit: enough to skip one layer, enough to skip several, and the most that chance peaks allow.
  static constexpr int kMinGapWork = 200;
  static constexpr int kSampleGapWork = 1000;
  static constexpr int kMaxGapWork = 4000;
  /// The outer side gets one part in so many, since some hit of such a track has its gap on the inner side.
  static constexpr int kWorkPartsPerOuterSide = 3;

  // The transform in two dimensions.

  /// The chi2 of one degree of freedom up to which a hit joins a peak: about its cell, and then about its fit.
  static constexpr float kCellHitChi2 = 50;
  static constexpr float kFittedHitChi2 = 14;
  /// A candidate's chi2 may be this much for each hit plus the offset: about three standard deviations above the mean.
  static constexpr float kChi2PerHit = 2;
  static constexpr float kChi2Offset = 4;
  /// The log of the tracks that a later round may expect, times the cells that each fills.
  static constexpr float kLogOfExpectedPeaks = 2;
  /// Cells that chance alone may fill, per track of the event, before the result is marked saturated.
  static constexpr float kTrustedPeaksPerTrack = 20;
  /// If chance fills this fraction of all cells, no track can be told from it, and the event fails.
  static constexpr float kUnsearchableOccupancy = 0.05F;
};

}  // namespace sagitta::tracking
