#include "tracking/planning/grid_shapes.hpp"

#include <algorithm>
#include <cmath>

#include "tracking/binning/config.hpp"

namespace sagitta::tracking {
namespace {

LayerGrid grid_over(float low, float length, float phi_bins, float bins) {
  LayerGrid grid{
      .phi_bins = std::clamp(static_cast<int>(phi_bins), BinningConfig::kMinPhiBins, BinningConfig::kMaxPhiBins),
      .low = low};
  grid.v_bins = std::max(static_cast<int>(bins) / grid.phi_bins, 1);
  grid.v_bins_per_mm = static_cast<float>(grid.v_bins) / length;
  return grid;
}

}  // namespace

std::vector<float> phi_bins_for(const WindowTable& table, int layer_count) {
  std::vector<std::vector<int>> half_widths(layer_count);
  for (const Slice& slice : table.slices) {
    if (slice.round == kNeverMiddle) continue;
    for (const LayerPairWindow& window :
         std::span(table.windows).subspan(slice.first_window, slice.inner_windows + slice.outer_windows))
      half_widths[window.layer].push_back(window.half_phi_fixed);
  }
  std::vector<float> phi_bins;
  for (auto& widths : half_widths) {
    std::ranges::sort(widths);
    const float natural = widths.empty() ? 0
                                         : BinningConfig::kPhiBinsPerWindow * 4294967296.0F /
                                               static_cast<float>(widths[widths.size() / 2] + 1);
    phi_bins.push_back(std::clamp(natural, BinningConfig::kMinUsualPhiBins, BinningConfig::kMaxUsualPhiBins));
  }
  return phi_bins;
}

LayerGrid cylindrical_grid(const Layer& layer, const HitModel& model, float natural_phi_bins, float bins) {
  const float length = layer.high - layer.low;
  if (!model.has_z()) return grid_over(layer.low, length, 2 * bins, 1);
  // Very dense events get narrower phi bins, so that the hits in a road stay few.
  return grid_over(layer.low, length, std::max(std::min(natural_phi_bins, 2 * std::sqrt(bins)), std::sqrt(bins) / 2),
                   bins);
}

LayerGrid planar_grid(const Layer& layer, const BeamSpot& target, float bins) {
  // Windows are wide along y, which is v, so a few long runs serve best.
  LayerGrid grid = grid_over(-1, 2, std::sqrt(bins) / 2, bins);
  // Few tracks leave a target at more than 45 degrees, however wide a plane is.
  grid.warp_length = std::min(layer.high, layer.position - target.z) / BinningConfig::kWarpLengthsPerPlane;
  return grid;
}

}  // namespace sagitta::tracking
