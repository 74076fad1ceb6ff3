#include "tracking/planning/hough_2d_rows.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "common/detector/material.hpp"
#include "common/event/units.hpp"
#include "tracking/config.hpp"
#include "tracking/planning/config.hpp"

namespace sagitta::tracking {
namespace {

constexpr double kPhiFixedPerRadian = 4294967296.0 / kTwoPi;

/// The error of each layer's azimuth about the best circle through the beam.
std::vector<double> azimuth_errors(const Detector& detector, double max_curvature, double min_pt) {
  double var_kinks = 0;
  for (const Layer& layer : detector.layers)
    var_kinks += PlanningConfig::kResidualKinkShare * scattering_power(layer.material) / (min_pt * min_pt);
  std::vector<double> errors;
  for (const Layer& layer : detector.layers) {
    const double depth = layer.thickness / std::sqrt(12.0) + std::hypot(detector.beam.x, detector.beam.y);
    const double error = std::hypot(std::hypot(layer.sigma_rphi, detector.beam.sigma_xy) / layer.position,
                                    depth * max_curvature / 2, std::sqrt(var_kinks));
    errors.push_back(std::max(error, kTwoPi / static_cast<double>(2 << PlanningConfig::kMaxBinBits)));
  }
  return errors;
}

/// One curvature: where its circle meets each layer, measured from the weighted mean of those azimuths.
struct Row {
  double curvature;
  int reach = 0;
  std::vector<double> shift, slope;

  Row(double row_curvature, const std::vector<Layer>& layers, const std::vector<float>& weight)
      : curvature(row_curvature), shift(layers.size()), slope(layers.size()) {
    double total = 0;
    double mean_shift = 0;
    double mean_slope = 0;
    for (; reach < std::ssize(layers); ++reach) {
      const double sine = curvature * layers[reach].position / 2;
      if (std::abs(sine) > TrackingConfig::kSteepestCrossing) break;
      shift[reach] = std::asin(sine);
      slope[reach] = layers[reach].position / 2 / std::sqrt(1 - sine * sine);
      total += weight[reach];
      mean_shift += weight[reach] * shift[reach];
      mean_slope += weight[reach] * slope[reach];
    }
    for (int layer = 0; layer < reach && total > 0; ++layer) {
      shift[layer] -= mean_shift / total;
      slope[layer] -= mean_slope / total;
    }
  }

  /// The step to the next row that moves no layer by more than two of its errors.
  [[nodiscard]] double step(const std::vector<float>& weight) const {
    double steepest = 1;
    for (int layer = 0; layer < reach; ++layer)
      steepest = std::max(steepest, std::abs(slope[layer]) * std::sqrt(weight[layer]));
    return 2 / steepest;
  }
};

}  // namespace

Hough2DRows plan_hough_2d(const Detector& detector, const Search& search, int round) {
  static_assert(std::size(PlanningConfig::kRounds2D) == kHough2DRounds);
  const PlanningConfig::Round2D& shape = PlanningConfig::kRounds2D[round];
  const std::vector<Layer>& layers = detector.layers;
  std::vector<float> live_radii;
  for (const Layer& layer : layers) {
    if (layer.is_live()) live_radii.push_back(layer.position);
  }
  const int live = static_cast<int>(live_radii.size());
  const double max_curvature =
      std::min(kCurvaturePerTesla * std::abs(detector.field.at(0, 0).bz) / search.min_pt,
               2 * TrackingConfig::kSteepestCrossing / live_radii[std::min(PlanningConfig::kMinLayers2D, live) - 1]);
  const auto errors = azimuth_errors(detector, max_curvature, search.min_pt);

  Hough2DRows rows;
  rows.max_misses = std::clamp(static_cast<int>(std::lround(shape.missing_fraction * live)), 0,
                               std::clamp(live - PlanningConfig::kMinLayers2D, 0, kMostMisses));
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    rows.weight.push_back(layers[layer].is_live() ? static_cast<float>(1 / (errors[layer] * errors[layer])) : 0);
  }
  const double finest = 1 / std::sqrt(*std::ranges::max_element(rows.weight));
  rows.bin_bits = std::clamp(static_cast<int>(std::lround(std::log2(kTwoPi / (2 * shape.coarseness * finest)))),
                             PlanningConfig::kMinBinBits, PlanningConfig::kMaxBinBits);
  const double bin = kTwoPi / static_cast<double>(1 << rows.bin_bits);
  for (const double error : errors) {
    const double half_width = std::hypot(shape.vote_sigmas * error, shape.coarseness * error, bin);
    const auto bins = static_cast<int>(std::lround(2 * std::min(half_width, 1.0) / bin));
    rows.half_width.push_back(bins << (31 - rows.bin_bits));
  }

  std::vector<Row> table{Row(0, layers, rows.weight)};
  while (table.back().curvature < max_curvature) {
    const double next = table.back().curvature + shape.coarseness * table.back().step(rows.weight);
    table.emplace_back(-next, layers, rows.weight);
    table.emplace_back(next, layers, rows.weight);
  }
  std::ranges::sort(table, {}, &Row::curvature);
  for (const Row& row : table) {
    rows.curvature.push_back(static_cast<float>(row.curvature));
    rows.reach.push_back(row.reach);
  }
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    for (const Row& row : table) {
      rows.shifts.push_back(
          {static_cast<int>(row.shift[layer] * kPhiFixedPerRadian), static_cast<float>(row.slope[layer])});
      rows.overhang = std::max(rows.overhang, static_cast<int>(std::abs(row.shift[layer]) / bin));
    }
  }
  // Whole vectors, with room for the few that a vote reads beyond its words.
  rows.overhang = (rows.overhang / 16 + 6) * 16;
  rows.shifts.resize(rows.shifts.size() + kSpareShifts);
  return rows;
}

}  // namespace sagitta::tracking
