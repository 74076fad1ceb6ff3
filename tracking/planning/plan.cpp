#include "tracking/planning/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/event/errors.hpp"

#include "common/event/units.hpp"
#include "tracking/binning/config.hpp"
#include "tracking/config.hpp"
#include "tracking/geometry/layer_lookup.hpp"
#include "tracking/geometry/layer_order.hpp"
#include "tracking/geometry/surface_table.hpp"
#include "tracking/planning/config.hpp"
#include "tracking/planning/field_grid.hpp"
#include "tracking/planning/grid_shapes.hpp"
#include "tracking/planning/hit_models.hpp"
#include "tracking/planning/hough_2d_rows.hpp"
#include "tracking/planning/module_tables.hpp"
#include "tracking/planning/passes.hpp"
#include "tracking/planning/stereo_pairs.hpp"
#include "tracking/planning/window_errors.hpp"
#include "tracking/planning/windows.hpp"

namespace sagitta::tracking {
namespace {

/// Calls `visit` on each pointer of the tables.
template <class Visit>
void for_each_pointer(Tables& tables, Visit visit) {
  const auto each = [&](auto&... pointers) { (visit(pointers), ...); };
  each(tables.surfaces, tables.field.br, tables.field.bz, tables.field.box, tables.strip_axes, tables.lookup.r_band,
       tables.lookup.z_band, tables.lookup.layer, tables.first_between[0], tables.first_between[1], tables.slices,
       tables.windows, tables.road_surfaces, tables.group_order);
  ModuleTables& modules = tables.modules;
  each(modules.frames, modules.layer_of, modules.sensors, modules.corners, modules.variances, modules.grids,
       modules.patch_start, modules.patch_modules);
  for (Hough2DGrid& hough : tables.hough_2d) {
    each(hough.curvature, hough.reach, hough.shifts, hough.half_width, hough.weight);
  }
}

/// A hit on an ideal surface is moved onto it, which removes its error across the surface.
void sharpen_ideal_layers(std::vector<Layer>& layers) {
  for (Layer& layer : layers) {
    if (layer.thickness == 0) (layer.is_disc() ? layer.sigma_z : layer.sigma_r) = 0;
  }
}

void add_lookup(const LayerBands& bands, LayerLookup& lookup, Packer& packer) {
  lookup.r_steps = static_cast<float>(bands.r_band.size());
  lookup.z_steps = static_cast<float>(bands.z_band.size());
  lookup.steps_per_mm = bands.steps_per_mm;
  lookup.z_min = bands.z_min;
  lookup.z_bands = bands.z_bands;
  packer.add(lookup.r_band, bands.r_band);
  packer.add(lookup.z_band, bands.z_band);
  packer.add(lookup.layer, bands.layer);
}

void add_hough_2d(const Hough2DRows& rows, Hough2DGrid& hough, Packer& packer) {
  hough.rows = static_cast<int>(rows.curvature.size());
  hough.bin_bits = rows.bin_bits;
  hough.overhang = rows.overhang;
  hough.max_misses = rows.max_misses;
  packer.add(hough.curvature, rows.curvature);
  packer.add(hough.reach, rows.reach);
  packer.add(hough.shifts, rows.shifts);
  packer.add(hough.half_width, rows.half_width);
  packer.add(hough.weight, rows.weight);
}

void add_time_windows(const Tables& tables, const Pass& pass, WindowTable& table) {
  for (const Surface& middle : std::span(tables.surfaces, tables.layer_count)) {
    for (const Slice& slice : std::span(table.slices).subspan(pass.first_slice + middle.first_slice, middle.slices)) {
      for (LayerPairWindow& window :
           std::span(table.windows).subspan(slice.first_window, slice.inner_windows + slice.outer_windows))
        set_time_window(middle, tables.surfaces[window.layer], pass, window);
    }
  }
}

void check(const Detector& detector, const LayerOrder& layer_order) {
  if (layer_order.most_live_crossed < PlanningConfig::kMinLayers) {
    throw SettingsError(fmt::format("no track from the beam spot crosses {} live layers of detector '{}'",
                                    PlanningConfig::kMinLayers, detector.name));
  }
  if (detector.measures_z && std::ranges::count_if(detector.layers, can_seed) < PlanningConfig::kMinLayers) {
    throw SettingsError(
        fmt::format("detector '{}' has fewer than {} layers that measure both coordinates to 2% of their radius; "
                    "resolutions are in mm{}",
                    detector.name, PlanningConfig::kMinLayers,
                    detector.has_target ? "" : ", and dimensions = 2 uses the transverse plane alone"));
  }
  if (!detector.measures_z && std::ssize(detector.layers) > kMaxLayers2D) {
    throw SettingsError(fmt::format("a detector in two dimensions may have at most {} layers", kMaxLayers2D));
  }
}

}  // namespace

Plan::Plan(Detector detector, const Search& search)
    : detector_(std::move(detector)), search_(search), frame_(detector_) {
  search.check();
  LayerOrder layer_order = order_layers(detector_);
  detector_.layers = std::move(layer_order.layers);
  hit_share_ = std::move(layer_order.hit_share);
  Packer packer;
  add_lookup(band_layers(detector_), tables_.lookup, packer);
  if (detector_.has_target) tables_.lookup.z_min -= detector_.beam.z;
  packer.add(tables_.road_surfaces, make_surfaces(frame_));
  if (detector_.modules) {
    const std::vector<int> partners = stereo_partners(detector_);
    add_modules(frame_, partners, tables_.modules, packer);
    sharpen_stereo_layers(detector_, partners, std::max(search.min_pt, PlanningConfig::kFirstPassPt));
  }
  check(detector_, layer_order);
  sharpen_ideal_layers(detector_.layers);

  const auto& layers = detector_.layers;
  tables_.layer_count = static_cast<int>(layers.size());
  tables_.live_layers = static_cast<int>(std::ranges::count_if(layers, &Layer::is_live));
  const auto first_live = std::ranges::find_if(layers, &Layer::is_live);
  tables_.innermost_barrel =
      detector_.measures_z && !first_live->is_disc() ? static_cast<int>(first_live - layers.begin()) : -1;
  tables_.longest_path =
      std::min(layer_order.most_crossed + PlanningConfig::kExtraLayersOfCurvedTrack, tables_.layer_count);
  tables_.min_hits = std::min(
      is_two_way(detector_) && detector_.field.is_zero() ? PlanningConfig::kMinLayers : PlanningConfig::kMinLayers + 1,
      layer_order.most_live_crossed);
  tables_.headings = is_two_way(detector_) ? 2 : 1;
  tables_.surface_kind = detector_.has_target ? SurfaceKind::kPlanes : SurfaceKind::kCylindersAndDiscs;
  tables_.hit_model = detector_.measures_z ? kSpacePointModel : kTransverseModel;
  tables_.particle = search.particle;
  tables_.has_discs = !detector_.has_target && std::ranges::any_of(layers, &Layer::is_disc);
  tables_.has_outlines = probe_azimuths(detector_).size() > 1;
  tables_.has_half_layers = std::ranges::any_of(layers, &Layer::is_half);
  tables_.has_strips =
      std::ranges::any_of(layers, [](const Layer& layer) { return layer.is_live() && layer.strips.exist(); });

  tables_.has_material = std::ranges::any_of(layers, [](const Layer& layer) { return layer.material > 0; });
  tables_.has_overlaps = std::ranges::any_of(layers, [](const Layer& layer) { return layer.thickness > 0; });
  tables_.has_field = !detector_.field.is_zero();
  tables_.measures_time = detector_.measures_time();
  tables_.beam = frame_.beam();
  tables_.z0_reach = TrackingConfig::kBeamSigmas * tables_.beam.sigma_z +
                     (detector_.has_target ? TrackingConfig::kWindowSigmas * TrackingConfig::kHeavyFlavourImpact : 0);
  tables_.displaced_radius = search.displaced_radius;
  tables_.has_wide_pass = has_wide_pass(detector_, search);
  tables_.displaced_impact = tables_.has_wide_pass ? PlanningConfig::kWidePassImpact : search.displaced_impact;
  // Until the block is finished, these two serve the trial tracks.
  const BoxMap box = add_field(frame_, tables_.field, packer);
  const std::vector<Surface> surfaces = make_surfaces(frame_);
  tables_.surfaces = surfaces.data();
  tables_.has_coarse = std::ranges::any_of(surfaces, &Surface::is_coarse);

  tables_.has_unplaced_hits =
      detector_.modules && (tables_.has_coarse || std::ranges::any_of(layers, &Layer::has_strip_modules));
  if (tables_.has_discs) {
    tables_.seed_groups = (surfaces.back().first_slice + surfaces.back().slices) / kSlicesPerGroup + 1;
    packer.add(tables_.group_order, seed_group_order(surfaces, tables_.seed_groups));
  }

  WindowTable windows;
  const std::vector<Pass> passes = choose_passes(detector_, search);
  tables_.has_automaton = std::ranges::contains(passes, Method::kAutomaton, &Pass::method);
  tables_.max_q_over_pt = passes.back().max_q_over_pt;
  for (Pass pass : passes) {
    pass.first_slice = static_cast<int>(windows.slices.size());
    tables_.surface_kind == SurfaceKind::kPlanes ? add_planar_windows(tables_, pass, windows)
                                                 : add_cylindrical_windows(detector_, tables_, pass, windows);
    int rounds = pass.method == Method::kHough2D ? kHough2DRounds : 0;
    for (const Slice& slice : std::span(windows.slices).subspan(pass.first_slice))
      rounds = std::max(rounds, slice.round == kNeverMiddle ? 0 : slice.round + 1);
    pass.rounds = static_cast<std::uint8_t>(pass.method == Method::kGaps ? kGapRounds : rounds);
    if (tables_.measures_time) add_time_windows(tables_, pass, windows);
    if (pass.number == 0) natural_phi_bins_ = phi_bins_for(windows, tables_.layer_count);

    tables_.passes[tables_.pass_count++] = pass;
  }
  packer.add(tables_.strip_axes, make_strip_axes(frame_));
  packer.add(tables_.surfaces, surfaces);
  packer.add(tables_.first_between[0], first_layers_between(layers, false));
  packer.add(tables_.first_between[1], first_layers_between(layers, true));
  packer.add(tables_.slices, windows.slices);
  packer.add(tables_.windows, windows.windows);
  for (int round = 0; round < kHough2DRounds && passes.front().method == Method::kHough2D; ++round)
    add_hough_2d(plan_hough_2d(detector_, search, round), tables_.hough_2d[round], packer);
  bytes_ = packer.finish();
}

Tables Plan::tables_at(const std::byte* copy) const {
  Tables moved = tables_;
  for_each_pointer(moved, [&]<class T>(const T*& pointer) {
    if (pointer != nullptr) {
      pointer = reinterpret_cast<const T*>(copy + (reinterpret_cast<const std::byte*>(pointer) - bytes_.data()));
    }
  });
  return moved;
}

int Plan::shape_grids(int hit_count, std::span<LayerGrid> grids) const {
  int first_bin = 0;
  for (int index = 0; index < tables_.layer_count; ++index) {
    const Layer& layer = detector_.layers[index];
    const float bins = std::max(BinningConfig::kBinsPerHit * hit_share_[index] * static_cast<float>(hit_count), 1.0F);
    LayerGrid& grid = grids[index];
    if (tables_.surface_kind == SurfaceKind::kPlanes) {
      grid = planar_grid(layer, detector_.beam, bins);
    } else {
      grid = cylindrical_grid(layer, tables_.hit_model, natural_phi_bins_[index], bins);
    }
    grid.first_bin = first_bin;
    first_bin += grid.phi_bins * grid.v_bins;
  }
  return first_bin;
}

}  // namespace sagitta::tracking
