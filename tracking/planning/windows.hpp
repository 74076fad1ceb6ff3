// For each slice of each layer: its neighbours, their windows, and the round in which its hits are middle hits.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "common/detector/detector.hpp"
#include "tracking/config.hpp"
#include "tracking/data/tables.hpp"

namespace sagitta::tracking {

struct WindowTable {
  std::vector<Slice> slices;
  std::vector<LayerPairWindow> windows;
};

/// Middle hits go from the outside in, where hits are sparse and votes clean. Those of the first three rounds share no
/// layer, so a missing hit cannot spoil two of them; the last rounds catch what is left. The automaton takes all at
/// once.
inline int round_for(const Pass& pass, int layers_beyond) {
  if (pass.method == Method::kAutomaton || layers_beyond < 1) return 0;
  const int triple = (layers_beyond - 1) / 3;
  const int offset = (layers_beyond - 1) % 3;
  return offset == 0 ? std::min(triple, 2) : 2 + offset;
}

/// Gives a slice of a layer its round, from the voting layers that a track crosses in all and beyond that one.
inline void schedule(Slice& slice, const Tables& tables, const Pass& pass, int layer, int path, int layers_beyond) {
  // The automaton has spanned the gaps of short tracks already.
  const bool is_short = path <= tuning::kShortPath && !tables.has_automaton;
  if (pass.method != Method::kGaps) {
    slice.round = round_for(pass, layers_beyond);
    slice.has_rarity_score = is_short && tables.has_field && pass.method == Method::kPrompt;
    return;
  }
  const int spare_layers = is_short ? path - tables.min_hits : 0;
  slice.round = spare_layers > 0 ? kGapRounds - 1 : kGapRounds;
  slice.has_rarity_score = true;
  if (spare_layers > 0)
    slice.owed_hole_cost = (static_cast<float>(spare_layers) + 0.5F) * tables.surfaces[layer].hole_cost;
}

/// Whether it is the first pass with its heading.
inline bool is_first(const Pass& pass) { return pass.number == (pass.heading > 0 ? 0 : 1); }

/// A first pass's slice that lacks a side has no middle hits. It has windows all the same, so many layers deep, which
/// tell noisy cells.
inline constexpr int kReachAtEdge = 2;

/// How many layers on either side a middle hit's segments reach.
inline int reach_of(const Pass& pass) {
  if (pass.method == Method::kGaps) return tuning::kGapReach;
  return pass.method == Method::kAutomaton ? 2 : 1;
}

struct Neighbour {
  int layer;
  float hole_cost = 0;   ///< of the layers that a track crosses on the way to it
  float scattering = 0;  ///< their variance of the kink, as in a LayerPairWindow
};

/// Lists each layer once, with its least cost and its most scattering.
inline void note(std::vector<Neighbour>& found, const Neighbour& neighbour) {
  const auto known = std::ranges::find(found, neighbour.layer, &Neighbour::layer);
  if (known == found.end()) return found.push_back(neighbour);
  known->hole_cost = std::min(known->hole_cost, neighbour.hole_cost);
  known->scattering = std::max(known->scattering, neighbour.scattering);
}

inline void put_nearest_first(std::vector<Neighbour>& neighbours) {
  std::ranges::stable_sort(neighbours, {}, &Neighbour::hole_cost);
}

/// From the window's errors. `radius` is the furthest that either hit can lie from the beam.
inline DoubletTolerances tolerances_of(const LayerPairWindow& window, float radius) {
  const auto margin = [](float variance) { return tuning::kWindowSigmas * std::sqrt(variance); };
  const float curvature = window.max_curvature;
  const float per_scale = 1 / std::max(std::abs(window.curvature_scale), 1e-3F);
  const float sine = std::clamp(curvature * radius / 2, 1e-3F, tuning::kSteepestCrossing);
  return {.half_curvature =
              per_scale * (curvature + margin(curvature * curvature * window.var_field + window.var_curvature)) / 2,
          .kink = per_scale * margin(window.scattering),
          .across = per_scale * margin(window.var_across),
          .radial = per_scale * margin(window.var_radial) * curvature / 2,
          .slope = margin(0.7F * window.scattering + curvature * curvature * window.var_tilt),
          .slope_share = margin(0.7F * window.scattering) + std::asin(sine) / sine - 1,
          .z = margin(window.var_z),
          .z_per_slope = margin(window.var_radial)};
}

/// These append a pass's slices and windows to the table: for barrels and discs, and for the planes behind a target.
void add_cylindrical_windows(const Detector& detector, const Search& search, const Tables& tables, const Pass& pass,
                             WindowTable& table);
void add_planar_windows(const Tables& tables, const Pass& pass, WindowTable& table);

}  // namespace sagitta::tracking
