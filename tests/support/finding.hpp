#pragma once

#include "tests/support/samples.hpp"
#include "tracking/backends/cpu/cpu_device.hpp"

namespace sagitta::testing {

inline Reconstruction find(const Detector& detector, const Hits& hits, const Search& search = {}) {
  return cpu::CpuDevice().reconstruct(plan_for(detector, search), hits.columns());
}

inline Reconstruction find(const Detector& detector, const SimulatedEvent& event, const Search& search = {}) {
  return find(detector, event.hits, search);
}

inline validation::Score score_of(const SimulatedEvent& event, const Reconstruction& found,
                                  const validation::ScoreCuts& cuts = {.min_layers = 4}) {
  validation::Score score(cuts);
  score.add(event.truth, validation::assignments_of(event.hits, found));
  return score;
}

}  // namespace sagitta::testing
