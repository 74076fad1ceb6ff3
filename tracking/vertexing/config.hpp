// The cuts of the primary and displaced vertex finders, and of the vertex fit.
#pragma once

#include <cstddef>

namespace sagitta::tracking {

struct VertexingConfig {
  // Primary vertices. Each chi2 has one degree of freedom.

  /// A track comes from the beam below this chi2 of its impact parameter.
  static constexpr float kFromBeamChi2 = 12;
  /// Turns the chi2 of missing a target, with two degrees of freedom, into one that a cut treats about alike.
  static constexpr float kTargetChi2Scale = 0.75F;
  /// A track or a cluster joins its neighbour in z below this chi2.
  static constexpr float kJoinChi2 = 9;
  /// A track is assigned to the nearest cluster below this chi2.
  static constexpr float kAssignChi2 = 12;
  /// mm. Heavy-flavour decays and the tails of scattering make small clusters this near to a collision. They are
  /// merged.
  static constexpr float kSatelliteDistance = 0.3F;
  /// A track with so many times the usual variance of z0 starts no cluster, since it could join two collisions.
  static constexpr double kMaxSeedVarianceRatio = 16;
  /// Without a field the error is that of a usual momentum. Softer tracks have so many times the variance.
  static constexpr float kUnknownMomentumInflation = 4;
  /// A vertex's sum of pT^2 adds so many variances to each (q/pT)^2, so that one bad track cannot make it the hardest.
  static constexpr float kPtVariances = 9;

  // Displaced vertices.

  /// A track is displaced above this chi2 of its impact parameter.
  static constexpr float kDisplacedChi2 = 9;
  /// A vertex needs two tracks above this, since among thousands of prompt tracks a few pass the first cut and meet.
  static constexpr float kSurelyDisplacedChi2 = 20;
  /// The same behind a target. All tracks pass through it, so those that a wrong hit has bent meet far more often.
  static constexpr float kSurelyDisplacedTargetChi2 = 40;
  /// Two tracks are a seed below this chi2 of one degree of freedom, which keeps 99% of true pairs.
  static constexpr double kPairChi2 = 7;
  /// A further track joins below this chi2 of two.
  static constexpr double kMemberChi2 = 14;
  /// Below this a track that does not join a vertex of three or more is one of its tracks with a wrong hit.
  static constexpr double kNearMissChi2 = 40;
  /// The least distance from the beam, in standard deviations.
  static constexpr double kMinSignificance = 4;
  /// A vertex may lie beyond a track's first hit by so many standard deviations and mm.
  static constexpr double kFirstHitSigmas = 4;
  static constexpr double kFirstHitSlack = 1;
  /// mm. The same for the crossing of two helices before the fit, which is uncertain if they are nearly parallel.
  static constexpr double kCrossingSlack = 30;
  /// For the same reason the two may differ in z there by so many standard deviations and mm each.
  static constexpr double kCrossingSigmas = 5;
  static constexpr double kCrossingDistance = 10;
  /// Behind a target, their least distance in space may be so many standard deviations and mm each.
  static constexpr double kTargetCrossingSigmas = 2;
  static constexpr double kTargetCrossingDistance = 0.1;
  /// A pair is a V0 if it points to the target within these mm and radians: several times the errors of its momenta.
  static constexpr double kV0Distance = 0.5;
  static constexpr double kV0Angle = 0.01;
  /// A V0 ranks as a vertex of so many tracks, since it is surer than three that only meet.
  static constexpr double kV0Rank = 3.5;
  /// A vertex is in material within so many mm of a layer's sensors, for their supports, and standard deviations.
  static constexpr double kSupportThickness = 1;
  static constexpr double kMaterialSigmas = 2;
  /// These bound the work when thousands of tracks share a point, as they do if the beam is misplaced.
  static constexpr std::size_t kMaxDisplacedTracks = 5000;
  static constexpr std::size_t kEnoughPartners = 12;

  // The fit.

  /// mm. In a dipole a track is one helix for each stretch of this length, and is stepped anew beyond half of it.
  static constexpr double kHelixStretch = 40;
  /// 1/mm^2. A prior of 100 mm about the start keeps parallel tracks from sending the vertex away.
  static constexpr double kPriorWeight = 1e-4;
  /// It has converged when a step would gain less than this chi2.
  static constexpr double kConvergedChi2 = 0.01;
  static constexpr int kMaxIterations = 6;
};

}  // namespace sagitta::tracking
