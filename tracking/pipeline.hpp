// The reconstruction, as the order of its stages. Every device runs this.
//
// A stage works on a list of items. `size` is the list's length, and `run` does the items from `first` on, `kItems`
// at a time. Calls may run in any order or at once; a stage ends before the next begins.
// A stage that declares `kScatters` mostly writes to scattered places. One CPU core runs it alone, since several would
// contend for the cache lines.
#pragma once

#include "tracking/ambiguity/config.hpp"
#include "tracking/ambiguity/mark_used_hits.hpp"
#include "tracking/ambiguity/resolve.hpp"
#include "tracking/ambiguity/reweight_2d.hpp"
#include "tracking/binning/binning.hpp"
#include "tracking/clustering/clustering.hpp"
#include "tracking/fitting/fit_times.hpp"
#include "tracking/fitting/fit_tracks.hpp"
#include "tracking/following/collect_overlaps.hpp"
#include "tracking/following/follow_seeds.hpp"
#include "tracking/seeding/automaton.hpp"
#include "tracking/seeding/config.hpp"
#include "tracking/seeding/gap_pass.hpp"
#include "tracking/seeding/group_seeds.hpp"
#include "tracking/seeding/hough_2d.hpp"
#include "tracking/seeding/hough_2d_candidates.hpp"
#include "tracking/seeding/hough_3d.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// A Runner has `run<Stage>(Step)`, and `sum_up<List>(Step)`, which replaces each of a list's counts with the sum of
/// those before it.
template <class Runner>
class Pipeline {
 public:
  Pipeline(Runner& runner, const Tables& tables) : runner_(runner), tables_(tables) {}

  void reconstruct() {
    if (tables_.modules.has_cells) cluster_cells(runner_);
    bin_hits(runner_, tables_);
    for (int number = 0; number < tables_.pass_count; ++number) {
      step_.pass = tables_.passes[number];
      const bool spans_gaps = step_.pass.method == Method::kGaps;
      if ((spans_gaps && step_.pass.heading > 0) || (tables_.has_strips && number > 0)) resolve_among_all();
      if (number > 0) spans_gaps ? run<CountFreeHits>() : run<AssignRounds>();
      for (step_.round = 0; step_.round != step_.pass.rounds; ++step_.round) {
        if (spans_gaps) run<SetGapBudgets, ChooseGapMiddleHits>();
        run<BeginRound>();
        step_.pass.method == Method::kHough2D ? find_in_2d() : find_in_3d();
      }
    }
    run<FitTracks>();
    if (tables_.measures_time) run<FitTimes>();
  }

 private:
  template <class... Stages>
  void run() {
    (runner_.template run<Stages>(step_), ...);
  }

  void find_in_3d() {
    run<ListMiddleHits>();
    if (step_.pass.method == Method::kPrompt) run<PromptVote>();
    if (step_.pass.method == Method::kAutomaton) evolve_automaton();
    if (step_.pass.method == Method::kDisplaced) run<DisplacedVote>();
    if (step_.pass.method == Method::kGaps) run<GapVote>();
    if (tables_.seed_groups > 0) run<CountSeeds, OpenGroups, PlaceSeeds>();
    run<FollowInwards, FollowOutwards, CollectOverlaps>();
    resolve(AmbiguityConfig::kIterationsInRound);
    if (tables_.has_strips) run<MaskGhosts>();
    run<CountUsedHits>();
  }

  void evolve_automaton() {
    run<ClearTriplets, MakeTriplets, LinkTriplets>();
    for (step_.generation = 0; step_.generation < SeedingConfig::kGenerations; ++step_.generation)
      run<EvolveCounters>();
    run<ClaimChains, SelectChains>();
  }

  void find_in_2d() {
    run<ClearLayerBits, MarkBins, ContinueSectors, WeighOccupancy, Hough2DVote, MakeCandidates2D, CollectOverlaps>();
    for (int iteration = 0; iteration < AmbiguityConfig::kReweightings; ++iteration)
      run<ClearSupport, SumSupport, ShareSupport>();
    resolve(AmbiguityConfig::kIterationsAmongAll);
  }

  /// Candidates with low scores have waited, so that they cannot take a displaced track's hits.
  void resolve_among_all() {
    run<BeginRound>();
    step_.is_among_all = true;
    resolve(AmbiguityConfig::kIterationsAmongAll);
    step_.is_among_all = false;
    if (tables_.has_strips) run<MaskGhosts>();
    run<CountUsedHits>();
  }

  void resolve(int iterations) {
    for (int iteration = 0; iteration < iterations; ++iteration) {
      ++step_.iteration;
      run<ClaimHits, AwardHits>();
    }
  }

  Runner& runner_;
  const Tables& tables_;
  Step step_;
};

}  // namespace sagitta::tracking::SAGITTA_LANES
