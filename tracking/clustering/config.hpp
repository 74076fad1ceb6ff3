// How cells become hits.
#pragma once

namespace sagitta::tracking {

struct ClusteringConfig {
  /// A cluster's usual size, from which bins and lists are laid out before the clusters are known.
  static constexpr int kUsualCells = 3;
  /// A cell looks for its neighbours among so many before it, and searches only if more of them lie in its rows.
  static constexpr int kCellsLookedBack = 6;
  /// A cell without a positive value weighs this, so that a cluster of such cells has their middle.
  static constexpr float kLeastWeight = 1e-12F;
};

}  // namespace sagitta::tracking
