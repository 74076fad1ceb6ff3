// The sizes of the bins, and which hits are masked.
#pragma once

namespace sagitta::tracking {

struct BinningConfig {
  /// More bins take longer to clear and sum, and fewer put more unrelated hits into each window.
  static constexpr float kBinsPerHit = 2;
  /// Phi bins in half the width of a usual seeding window. A window then touches two or three.
  static constexpr float kPhiBinsPerWindow = 0.6F;
  /// The bounds of that number at usual densities: wider bins hold too many hits, and narrower ones make too many runs.
  static constexpr float kMinUsualPhiBins = 48;
  static constexpr float kMaxUsualPhiBins = 256;
  /// A window must not wrap onto itself.
  static constexpr int kMinPhiBins = 4;
  /// A phi bin is computed from 16 bits of the azimuth, in a signed word.
  static constexpr int kMaxPhiBins = 1 << 15;
  /// A plane's half width over the length beyond which its bins widen. Hits are densest near the beam.
  static constexpr float kWarpLengthsPerPlane = 3;

  /// mm. Two hits that are nearer than this, and than a tenth of their resolution, are one hit listed twice.
  static constexpr float kRepeatDistance = 0.001F;
  static constexpr float kVariancePerRepeatDistance2 = 100;
  /// In three dimensions one repeat in so many hits is only marked as used; more are worth a second sort without them.
  static constexpr int kHitsPerHarmlessRepeat = 50;

  /// A bin is noisy if it has this many hits more than kNoisyBinFactor times those in a neighbouring layer's window.
  /// The core of a jet is not, since it has as many hits in each layer.
  static constexpr int kNoisyBinHits = 48;
  static constexpr int kNoisyBinFactor = 2;
  /// No collision puts more hits into one bin. An event that does fails, unless the bin is noisy.
  static constexpr int kMaxHitsPerBin = 512;

  /// A hit without an id belongs to a module within 1 mm (the square) and four standard deviations (their square). One
  /// within 0.02 mm is not held against the other modules.
  static constexpr float kModuleMargin2 = 1;
  static constexpr float kModuleMarginVariances = 16;
  static constexpr float kOnModule2 = 0.02F * 0.02F;

  /// Two strips make a space point up to so many half lengths from the middle, since a curved track seems to pass
  /// beyond their ends. A module with more fired strips makes none: any strip would find a partner by chance.
  static constexpr float kStereoReach = 2;
  static constexpr int kMaxStereoStrips = 256;

  /// Hits that agree to this fraction of the resolution are on one strip. Two particles are seldom so near, and a
  /// file's rounding seldom moves a hit so far.
  static constexpr float kStripStepsPerResolution = 8;
};

}  // namespace sagitta::tracking
