#pragma once

#include <algorithm>
#include <cstdint>

#include "common/event/event.hpp"
#include "common/event/units.hpp"

namespace sagitta::testing {

namespace plain {

inline constexpr int kSide = 2048;
inline constexpr float kBinsPerRadian = kSide / kTwoPi;

/// With a series in place of asin, so that the ratio to Sagitta is fair.
constexpr int bin_of(int row, float hit_bin, float radius) {
  constexpr float kSoftest = 3.8F * kCurvaturePerTesla;
  const float sine = kSoftest * (static_cast<float>(row) / kSide - 0.5F) * radius;
  const float sine2 = sine * sine;
  const float angle = sine * (kBinsPerRadian + sine2 * (kBinsPerRadian / 6 + sine2 * (kBinsPerRadian * 0.1F)));
  return static_cast<int>(hit_bin + angle) & (kSide - 1);
}

constexpr bool is_peak(const std::uint16_t* before, const std::uint16_t* row, const std::uint16_t* after, int bin) {
  std::uint16_t rival = std::max<std::uint16_t>(std::max(row[bin - 1], row[bin + 1]), 6);
  for (int near = bin - 1; near <= bin + 1; ++near) rival = std::max(rival, std::max(before[near], after[near]));
  return row[bin] > rival;
}

}  // namespace plain

/// The baseline: the transform as Halyo et al. describe it. Every hit votes in each of 2048 rows of curvature, for
/// one of 2048 bins of azimuth, and local maxima are counted. It assigns no hits and fits nothing.
std::size_t count_plain_peaks(HitColumns hits);

}  // namespace sagitta::testing
