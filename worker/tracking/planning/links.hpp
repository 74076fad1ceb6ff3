#pragma once

#include <span>
#include <vector>

#include "common/model/detector.hpp"
#include "worker/tracking/tables.hpp"

namespace sagitta::tracking {

struct LinkTable {
  std::vector<Slice> slices;
  std::vector<Link> links;
  int rounds = 0;
};

/// For each slice of each layer: its neighbours, their windows, and the round in which its hits are pivots.
LinkTable link_layers(const Detector& detector, const Search& search, std::span<const Surface> surfaces);

}  // namespace sagitta::tracking
