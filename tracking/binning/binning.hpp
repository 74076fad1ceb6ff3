// The order of the binning stages.
#pragma once

#include "tracking/binning/assign_modules.hpp"
#include "tracking/binning/bin_hits.hpp"
#include "tracking/binning/double_sided_strips.hpp"
#include "tracking/binning/mask_hits.hpp"
#include "tracking/binning/stereo_strips.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// Sorts the hits into bins, masks repeated and noisy ones, and sorts again without them if that is worthwhile.
template <class Runner>
void bin_hits(Runner& runner, const Tables& tables) {
  Step step;
  const auto run = [&]<class... Stages>(Stages...) { (runner.template run<Stages>(step), ...); };
  const auto sort = [&] {
    run(CountBins{});
    runner.template sum_up<BinCounts>(step);
    run(PlaceHits{}, OrderBins{}, CopyHits{});
  };
  if (tables.modules.count > 0) run(AssignModules{});
  if (tables.modules.has_stereo) run(ListStrips{}, PairStrips{});
  run(LocateHits{});
  sort();
  run(MaskRepeatedHits{}, MaskNoisyBins{});
  step.is_second_sort = true;
  run(ClearBins{});
  sort();
  if (tables.has_strips) run(IdentifyStrips{});
}

}  // namespace sagitta::tracking::SAGITTA_LANES
