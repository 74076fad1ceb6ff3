// The order of the stages, for every device.
#pragma once

#include "worker/tracking/stages/anchored_vote.hpp"
#include "worker/tracking/stages/collect_overlaps.hpp"
#include "worker/tracking/stages/explain_hits.hpp"
#include "worker/tracking/stages/fit_tracks.hpp"
#include "worker/tracking/stages/follow_seeds.hpp"
#include "worker/tracking/stages/index_hits.hpp"
#include "worker/tracking/stages/plane_candidates.hpp"
#include "worker/tracking/stages/plane_vote.hpp"
#include "worker/tracking/stages/resolve.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// A Runner has `run<Stage>(Step)`, and `sum_cells()`, which turns the cells' counts into their starts.
template <class Runner>
class Pipeline {
 public:
  Pipeline(Runner& runner, const Tables& tables) : runner_(runner), tables_(tables) {}

  void reconstruct() {
    index_hits();
    if (tables_.measures_z) {
      find_in_space();
    } else {
      find_in_plane();
    }
    if (tables_.displaced_rounds > 0) find_displaced();
    // Doubtful prompt candidates have waited, so that they cannot take a displaced track's hits.
    step_.is_last = true;
    if (tables_.measures_z) resolve(3);
    run<FitTracks>();
  }

 private:
  template <class... Stages>
  void run() {
    (runner_.template run<Stages>(step_), ...);
  }

  void index_hits() {
    run<LocateHits, CountCells>();
    runner_.sum_cells();
    run<PlaceHits, OrderCells, CopyHits>();
  }

  void find_in_space() {
    for (step_.round = 0; step_.round != tables_.rounds; ++step_.round) {
      run<BeginRound, AnchoredVote, FollowInwards, FollowOutwards, CollectOverlaps>();
      resolve(2);
    }
  }

  void find_displaced() {
    step_.pass = Pass::kDisplaced;
    run<ReassignPivots>();
    for (step_.round = 0; step_.round != tables_.displaced_rounds; ++step_.round) {
      run<BeginRound, DisplacedVote, FollowInwards, FollowOutwards, CollectOverlaps>();
      resolve(2);
    }
  }

  void find_in_plane() {
    step_.pass = Pass::kPlane;
    for (step_.round = 0; step_.round != kPlanePasses; ++step_.round) {
      run<BeginRound, ClearPlane, MarkBins, ContinueSectors, WeighOccupancy, PlaneVote>();
      run<PickPlaneHits, CollectOverlaps>();
      for (int iteration = 0; iteration < 2; ++iteration) run<ClearSupport, SumSupport, ShareSupport>();
      resolve(3);
    }
  }

  /// Each contest frees the hits of its losers for the next.
  void resolve(int contests) {
    for (int contest = 0; contest < contests; ++contest) {
      ++step_.bid;
      run<ClaimHits, AwardHits>();
    }
  }

  Runner& runner_;
  const Tables& tables_;
  Step step_;
};

}  // namespace sagitta::tracking::SAGITTA_LANES
