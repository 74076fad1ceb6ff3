// How a detector description becomes passes, layer tables and seeding windows.
#pragma once

namespace sagitta::tracking {

struct PlanningConfig {
  // Passes.

  /// Three hits are the fewest that test a straight line.
  static constexpr int kMinLayers = 3;
  /// GeV. Stiff tracks are found first, with the narrow windows of this momentum, whatever else is looked for.
  static constexpr float kFirstPassPt = 1;
  /// Each pass has this fraction of the momentum of the one before.
  static constexpr float kNextPassFactor = 0.4F;
  /// A pass whose momentum is within this factor of the last one's is not worth its time.
  static constexpr float kMinPassRatio = 1.4F;
  /// GeV. Without a field the momentum only sets the scattering, and tracks at small angles are mostly this soft.
  static constexpr float kUsualForwardPt = 0.4F;
  /// The least sine of the angle that turns --min-pt into a momentum behind a target. With a telescope's own angles
  /// hardly any track would be looked for.
  static constexpr float kMinTargetSine = 0.2F;
  /// Below this hit efficiency the automaton finds enough more tracks to be worth doubling the time.
  static constexpr float kReliableEfficiency = 0.96F;

  /// mm. Without a field, a vertex detector's tracks are looked for up to this distance from the beam in any case:
  /// those of decays and of hard scatters are what it is for.
  static constexpr float kWidePassImpact = 10;

  // Layers.

  /// A layer is coarse if its error along the strips is more than this fraction of its radius. Two such hits give no
  /// direction.
  static constexpr float kCoarseResolution = 0.02F;
  /// The straight rays that order the layers: their number, and their range of eta in a collider and behind a target,
  /// where a distant telescope is at very small angles.
  static constexpr int kEtaSteps = 300;
  static constexpr float kMaxEta = 6;
  static constexpr float kMaxTargetEta = 12;
  /// Rays from a target to each plane, at each azimuth. They count the layers that a tilted beam crosses.
  static constexpr int kRaysPerPlane = 8;
  /// The tangent of a usual track's angle behind a target. At that angle the target's depth shows as a width.
  static constexpr float kUsualTargetTangent = 0.3F;
  /// A candidate has space for so many hits in each layer on average, where modules overlap.
  static constexpr int kHitsPerLayer = 3;
  /// A curved track may cross so many layers more than any ray does.
  static constexpr int kExtraLayersOfCurvedTrack = 4;
  /// mm. The edge of a layer of modules is ragged by about this, or on a plane by one part in so many of its size.
  static constexpr float kEdgeMargin = 5;
  static constexpr float kSizePerEdgeMargin = 50;
  /// A layer is taken to lose at least this fraction of hits, so that one hole cannot veto a track.
  static constexpr float kMinInefficiency = 0.005F;
  /// Steps of the table that finds a hit's layer, along the detector's longer axis: 0.4 mm in a tracker of 3 m.
  static constexpr float kLookupSteps = 8192;

  // Modules.

  /// A patch is about so many times shorter than a module, in each direction. Then its first module mostly covers it.
  static constexpr float kPatchesPerModule = 2;
  /// A layer has at most so many patches for each module.
  static constexpr float kMostPatchesPerModule = 32;
  /// And a module is listed in at most so many on average, which bounds the memory. Inclined ones take about 60.
  static constexpr int kMostPatchEntries = 200;
  /// A module is listed so far around its own patches: in mm, and in depths of the layer, which a track crosses aslant.
  static constexpr float kPatchMargin = 1;
  static constexpr float kPatchMarginPerDepth = 1;
  /// The sides of a stereo pair are parallel, have their middles within so many mm, and their strips at so many
  /// radians.
  static constexpr float kParallelCosine = 0.99F;
  static constexpr float kMaxStereoDistance = 25;
  static constexpr float kMinStereoAngle = 0.005F;
  /// Modules that are looked at for a partner. Real layers have a few hundred so near in x.
  static constexpr int kMaxStereoTries = 4096;

  // Windows.

  /// mm. A slice of a barrel or disc is well under the length of a window, within these numbers for each layer.
  static constexpr float kSliceLength = 24;
  static constexpr int kMinSlices = 16;
  static constexpr int kMaxSlices = 128;
  /// On a plane the windows follow each middle hit, and only their size goes by the slice.
  static constexpr int kPlaneSlices = 6;
  /// Rays along the luminous region that find a slice's neighbours, less one.
  static constexpr int kZ0Steps = 6;
  /// Turns. The largest half width of a window, which must not wrap around.
  static constexpr float kMaxWindowPhi = 0.2F;
  /// The dz/dr of a usual track through discs that stand among the collisions.
  static constexpr float kUsualForwardSlope = 4;
  /// A slice at the detector's edge has no middle hits, but has windows so many layers deep, which tell noisy bins.
  static constexpr int kReachAtEdge = 2;
  /// A displaced pass takes middle hits beyond this fraction of the radius. Hits are sparse there, and every track that
  /// is long enough to tell from chance has some.
  static constexpr float kMinDisplacedMiddleRadius = 0.35F;
  /// A displaced track's d0 counts up to this fraction of the middle hit's radius; beyond it the track grazes the
  /// layer.
  static constexpr float kMaxImpactPerRadius = 0.8F;
  /// Added to the sine of a displaced doublet's angle to the radius, for scattering and the hits' errors.
  static constexpr float kDisplacedSineMargin = 0.02F;

  /// Trial tracks through a dipole: for each plane, and in all. Fewer leave slices without one; more delay the start.
  static constexpr int kTrialsPerPlane = 60;
  static constexpr int kMinTrials = 500;
  static constexpr int kMaxTrials = 3000;
  /// Azimuths that a trial draws until one lies within the plane's outline, which may be a narrow arm.
  static constexpr int kMaxAimTries = 100;
  /// Points along the beam over which a dipole's mean field is taken, for first guesses.
  static constexpr int kMeanFieldPoints = 16;
  /// The windows of the trials are widened by this, for the tracks between the trials.
  static constexpr float kTrialMargin = 1.15F;
  /// The kinks before a plane turn a track from the target's direction too, and multiply its own variance by this.
  static constexpr float kUpstreamKinkFactor = 1.5F;

  // The grid of the transform in two dimensions.

  /// Two hits make a circle through the beam, and three more confirm it.
  static constexpr int kMinLayers2D = 5;
  /// The fitted circle absorbs most of the scattering. This fraction of its variance stays in the residuals.
  static constexpr double kResidualKinkShare = 0.1;
  /// The bounds of log2 of a row's bins: a whole vector of words, and what stays in the cache.
  static constexpr int kMinBinBits = 9;
  static constexpr int kMaxBinBits = 15;
  struct Round2D {
    double coarseness;        ///< the size of rows and bins, in the hits' standard deviations
    double vote_sigmas;       ///< half the width of a hit's vote, likewise
    double missing_fraction;  ///< of the layers
  };
  /// The first round is as fine as the hits and needs every layer. The later ones see only the hits that are left.
  static constexpr Round2D kRounds2D[] = {{1, 2.5, 0}, {2, 3, 0.1}, {3, 3, 0.3}};
};

}  // namespace sagitta::tracking
