// The order of the stages, for every device.
#pragma once

#include "worker/tracking/stages/anchored_vote.hpp"
#include "worker/tracking/stages/collect_overlaps.hpp"
#include "worker/tracking/stages/fit_tracks.hpp"
#include "worker/tracking/stages/follow_seeds.hpp"
#include "worker/tracking/stages/index_hits.hpp"
#include "worker/tracking/stages/plane_candidates.hpp"
#include "worker/tracking/stages/plane_vote.hpp"
#include "worker/tracking/stages/resolve.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

struct ClearPlane {
  static constexpr int kItems = kBatch;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return job.tables.layer_count * job.plane_words; }
  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    int* const words = job.work.plane_bits;
    for (int word = first; word < end; ++word) words[word] = 0;
  }
};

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
    for (step_.round = 0; step_.round < tables_.rounds; ++step_.round) {
      run<BeginRound, AnchoredVote, FollowInwards, FollowOutwards, CollectOverlaps>();
      resolve(tuning::kSureEvidence, 2);
    }
    resolve(tuning::kLeastEvidence, 3);
  }

  void find_in_plane() {
    for (step_.round = 0; step_.round < kPlanePasses; ++step_.round) {
      run<BeginRound, ClearPlane, MarkBins, WeighOccupancy, PlaneVote, PickPlaneHits, CollectOverlaps>();
      resolve(0, 4);
    }
  }

  /// Each contest frees the hits of its losers for the next.
  void resolve(float least_evidence, int contests) {
    step_.least_evidence = least_evidence;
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
