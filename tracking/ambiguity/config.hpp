// How candidates that share hits, and the arcs of one curling particle, are told apart.
#pragma once

namespace sagitta::tracking {

struct AmbiguityConfig {
  /// A candidate with this score competes in its own round. The others wait until all prompt and displaced ones are
  /// known.
  static constexpr float kSureScore = 16;
  /// The fraction of a track's hits that better tracks may have too. In two dimensions inner hits are ambiguous.
  static constexpr float kMaxSharedFraction = 0.34F;
  static constexpr float kMaxSharedFraction2D = 0.41F;
  /// The gap pass would otherwise make second tracks of the hits that close tracks have swapped or left.
  static constexpr float kMaxSharedFractionAcrossGaps = 0.13F;
  /// Each iteration frees the hits of its losers for the next. More are needed where all candidates compete at once.
  static constexpr int kIterationsInRound = 2;
  static constexpr int kIterationsAmongAll = 3;

  // Reweighting in two dimensions.

  /// The score of a candidate with weight 1. Weights are summed as integers, so this also sets their precision.
  static constexpr float kScoreOfUnitWeight = 14;
  /// Below this score others explain a candidate's hits too well for it to compete.
  static constexpr float kMinReweightedScore = 11.5F;
  static constexpr int kReweightings = 2;  ///< each costs a pass over all candidates

  // Curlers.

  /// A circle may reach so many times the tracker's radius, and still come back.
  static constexpr float kMaxCurlerDiameter = 1.25F;
  static constexpr int kMaxTurns = 4;  ///< after more, little of the momentum is left
  /// The odds that a particle's later arc is found, against its being lost in material or beyond the layers' ends.
  static constexpr float kArcOdds = 0.3F;
  /// Soft tracks spread over about so many units of eta and of log pT. That sets the density of chance partners.
  static constexpr float kEtaRange = 4;
  static constexpr float kLogPtRange = 1;
  /// One track in twenty comes from a decay or an interaction, and misses the beam by about so many mm.
  static constexpr float kSecondaryFraction = 0.05F;
  static constexpr float kSecondaryImpact = 20;
  /// The relative spread of the energy loss: slow particles lose more than pions, and the loss has a long tail.
  static constexpr float kLossSpread = 0.7F;
  /// The relative spread of a circle's radius, from a field that is not uniform over it.
  static constexpr float kRadiusSpread = 0.01F;
  /// The cosine of incidence below which scattering decides whether a layer is met at all.
  static constexpr float kCurlerGrazingCosine = 0.2F;
  /// The centres of two arcs are compared within so many standard deviations of azimuth, and at most so many radians.
  static constexpr float kCentreSigmas = 8;
  static constexpr float kMaxCentrePhi = 0.6F;
  /// A track is skipped if its pitch is this many times the range of z0, plus a part of its diameter for scattering.
  static constexpr float kPitchMargin = 1.5F;
  static constexpr float kDiametersPerPitchMargin = 10;
};

}  // namespace sagitta::tracking
