#pragma once

#include <vector>

#include "common/detector/detector.hpp"
#include "tracking/data/tables.hpp"

namespace sagitta::tracking {

/// The contents of a Hough2DGrid.
struct Hough2DRows {
  int bin_bits = 0;
  int overhang = 0;
  int max_misses = 0;
  std::vector<float> curvature, weight;
  std::vector<int> reach, half_width;
  std::vector<Hough2DShift> shifts;
};

/// The grid of one round of the transform in two dimensions.
Hough2DRows plan_hough_2d(const Detector& detector, const Search& search, int round);

}  // namespace sagitta::tracking
