// The statistical choices of the finder. They are in standard deviations or log-likelihoods, so that they hold for
// any detector; every length and angle derives from the detector file.
#pragma once

namespace sagitta::tracking::tuning {

/// Collisions further from the beam spot than this, in its widths, are one in 16,000.
inline constexpr float kBeamSigmas = 4;
/// Daughters of b and c hadrons count as prompt. They miss the beam by about this much, in mm.
inline constexpr float kHeavyFlavourImpact = 0.15F;
/// The sine of the steepest angle to the radius at which a track is looked for.
inline constexpr float kSteepestCrossing = 0.9F;

inline constexpr float kWindowSigmas = 3;
/// Two votes this close, as a chi2 of two degrees of freedom, are a peak.
inline constexpr float kPeakChi2 = 12;
/// A middle hit is on one particle, but overlapping modules and chance can give a better peak than its true one.
inline constexpr int kPeaksPerPivot = 3;
/// Without the beam a peak has one constraint in place of two, so chance makes more of them.
inline constexpr int kFreePeaksPerPivot = 6;

/// The automaton's chains sort its triplets out, so it can afford more of them.
inline constexpr int kTripletsPerPivot = 8;
/// A chain of more triplets than this is no likelier to be a track.
inline constexpr int kGenerations = 4;

/// Wide, because scattering has long tails; the likelihood decides inside it.
inline constexpr float kRoadChi2 = 30;
/// Added for a hit that a track has already, so that of two near ones the free one is taken.
inline constexpr float kUsedHitChi2 = 6;
/// However many of a layer's hits are used, it counts as having this share left; they are not spread evenly.
inline constexpr float kLeastFreeShare = 0.03F;
inline constexpr float kOverlapChi2 = 16;
inline constexpr float kOutlierChi2 = 30;
/// A hole counts towards this only where the layer is seen to work, by so many other hits around the road.
inline constexpr int kMaxHolesInRow = 2;
inline constexpr int kHitsOfWorkingLayer = 2;
/// The other holes may all lie in dead regions, which one track in 150 meets. Together they cost no more than this.
inline constexpr float kDeadRegionCost = 5;

/// Tracks that cross no more layers than this lose their three in a row to one or two missing hits, so the gap pass
/// always looks for them.
inline constexpr int kShortPath = 6;
/// For the others it first tries a sample of so many hits, and of more among those behind a gap. That takes a few per
/// cent of an event's time.
inline constexpr int kLeastGapSample = 40;
inline constexpr int kHitsPerGapSample = 400;
/// In a sample of less than one hit in so many, a chance track would promise too much.
inline constexpr int kWidestDenseSample = 32;
/// Its work counts hits looked at, of about a nanosecond each. A track is worth ten times the usual time for one.
inline constexpr float kGapWorkPerTrack = 100'000;
inline constexpr int kWorkPerWindow = 30;  ///< to open one
/// For one middle hit: enough to skip one layer, enough to skip several, and more than chance peaks make worthwhile.
inline constexpr int kLeastGapWork = 200;
inline constexpr int kSampleGapWork = 1000;
inline constexpr int kMostGapWork = 4000;
/// The gap pass has windows in so many layers on either side.
inline constexpr int kGapReach = 8;

/// The score is the log of how much likelier the hits are as a track than by chance.
/// A sure candidate is accepted in its round; the others wait and compete at the end.
inline constexpr float kSureEvidence = 16;
inline constexpr float kLeastEvidence = 10;
/// A prompt seed whose score falls to this on its way in hardly ever recovers, and is not followed further.
inline constexpr float kHopelessEvidence = -5;
/// The score of chance tracks falls steeply from the bar, and few pass this.
inline constexpr float kTrustedEvidence = 18;
/// A further hit in overlapping modules adds no more than this, since it may be the twin of another particle's hit.
inline constexpr float kMostOverlapEvidence = 3;
/// Overlaps are collected for candidates that lack no more than this.
inline constexpr float kHopeFromOverlaps = 6;

/// The log of a middle hit's votes at which kLeastEvidence is the right bar. Fewer lower it.
inline constexpr float kLogOfUsualVotes = 4;
/// With more, chance often finds a hit in every layer.
inline constexpr int kManyVoters = 55;
/// The log of the seeds of a displaced round at which kLeastEvidence is the right bar. More tries raise it.
inline constexpr float kLogOfUsualSeeds = 7;
/// Where a displaced track may have begun, a further hit must be worth this.
inline constexpr float kLeastInnerGain = 1.5F;

/// The share of a track's hits that better tracks may hold too. In the plane alone inner hits are ambiguous.
inline constexpr float kSharedInSpace = 0.34F;
inline constexpr float kSharedInPlane = 0.41F;
/// The gap pass would otherwise make second tracks of the hits that close tracks have swapped or left.
inline constexpr float kSharedAcrossGaps = 0.13F;

inline constexpr float kPlaneHitChi2 = 14;
/// The log of the tracks that a later pass over the plane may expect, times the cells that each lights.
inline constexpr float kPlanePrior = 2;
/// The log of the weight, of at most 14, below which others explain a candidate's hits too well for it to compete.
inline constexpr float kLeastPlaneWeight = 11.5F;
/// Cells of the plane that chance alone may light, per track of the event, before the result is marked saturated.
inline constexpr float kTrustedPeaksPerTrack = 20;
/// The later transforms forgive missing layers, and so make up to so many chance tracks for each such cell.
inline constexpr float kChanceTracksPerPeak = 20;
/// With so many lit no track can be told from chance, and the event fails.
inline constexpr float kHopelessShareOfCells = 0.05F;

/// A filter starts with this many times the variance that it could know, so that the start has no weight.
inline constexpr float kLooseStart = 400;

/// A cell is noisy if it has so many hits beyond twice those of the neighbouring layer's window, where its tracks
/// would have to go. The core of a jet has as many hits in each layer.
inline constexpr int kNoisyCellHits = 48;
/// Hits nearer than this in mm, and than a tenth of their resolution, are one hit that was listed twice.
inline constexpr float kRounding = 0.001F;

/// More hits than this in a cell that is not noisy are no collision, and the event fails.
inline constexpr int kMaxHitsPerCell = 512;
/// With more in one strip of a road it is marked saturated.
inline constexpr int kMaxHitsPerWindow = 4096;
/// A middle hit is passed over if it has more pairs of doublets, more on a side, or more hits in that side's windows.
/// Chance would make far more peaks than are kept, at a cost that grows as the square of the hits.
inline constexpr int kMaxPairsOfVoters = 500 * 500;
inline constexpr int kMaxPairsAmongGhosts = 200 * 200;  ///< most such middle hits are ghosts themselves
inline constexpr int kMaxVoters = 1024;
inline constexpr int kMaxHitsPerBallot = 32768;

}  // namespace sagitta::tracking::tuning
