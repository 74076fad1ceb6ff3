#pragma once

#include <span>
#include <vector>

#include "common/model/detector.hpp"
#include "worker/tracking/workspace.hpp"

namespace sagitta::tracking {

struct LinkTable {
  std::vector<Slice> slices;
  std::vector<Link> links;
};

/// For each slice of each layer: its neighbours, their windows, and the round in which its hits are pivots.
/// Appends them to the table, and returns the number of rounds.
int link_layers(const Detector& detector, const Search& search, std::span<const Surface> surfaces, Pass pass,
                LinkTable& table);

}  // namespace sagitta::tracking
