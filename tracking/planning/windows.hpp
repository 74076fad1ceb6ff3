// For each slice of each layer: its neighbours, their windows, and the round in which its hits are middle hits.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "common/detector/detector.hpp"
#include "tracking/data/tables.hpp"
#include "tracking/planning/config.hpp"
#include "tracking/seeding/config.hpp"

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

inline constexpr int kThirdRound = 2;

/// A long track has been tried with several triples of layers before its late rounds, which cost most and find least.
inline void economise(Slice& slice, const Tables& tables, const Pass& pass, int layer, int path, int layers_beyond) {
  // Among the collisions the path depends on z0, so no track is known to be long.
  if (pass.method != Method::kPrompt || path < SeedingConfig::kLongPath || tables.has_strips || tables.headings > 1)
    return;
  slice.has_one_seed = true;
  if (slice.round >= kThirdRound && path >= SeedingConfig::kVeryLongPath) {
    const float hits =
        slice.round == kThirdRound ? SeedingConfig::kWorthwhileThirdHits : SeedingConfig::kWorthwhileLateHits;
    slice.worthwhile_hits = hits * std::max(pass.max_q_over_pt, 1.0F);
  }
  const bool is_reliable = tables.surfaces[layer].hole_cost > -std::log(1 - PlanningConfig::kReliableEfficiency);
  if (slice.round > kThirdRound && is_reliable && path - layers_beyond >= SeedingConfig::kLongPath)
    slice.round = kNeverMiddle;
}

/// Gives a slice of a layer its round, from the voting layers that a track crosses in all and beyond that one.
inline void schedule(Slice& slice, const Tables& tables, const Pass& pass, int layer, int path, int layers_beyond) {
  // The automaton has spanned the gaps of short tracks already, and so have seeds among half layers.
  const bool is_short = path <= SeedingConfig::kShortPath && !tables.has_automaton && !tables.has_half_layers;
  if (pass.method != Method::kGaps) {
    slice.round = round_for(pass, layers_beyond);
    slice.has_rarity_score =
        pass.method == Method::kPrompt && ((is_short && tables.has_field) || tables.has_half_layers);
    slice.has_one_seed = tables.has_half_layers;
    if (pass.method == Method::kDisplaced && tables.has_wide_pass && slice.round >= kThirdRound)
      slice.round = kNeverMiddle;
    economise(slice, tables, pass, layer, path, layers_beyond);
    return;
  }
  const int spare_layers = is_short ? path - tables.min_hits : 0;
  slice.round = spare_layers > 0 ? kGapRounds - 1 : kGapRounds;
  slice.has_rarity_score = true;
  if (spare_layers > 0)
    slice.free_hole_cost = (static_cast<float>(spare_layers) + 0.5F) * tables.surfaces[layer].hole_cost;
}

/// Whether it is the first pass with its heading.
inline bool is_first(const Pass& pass) { return pass.number == (pass.heading > 0 ? 0 : 1); }

/// How many layers on either side a middle hit's segments reach.
inline int reach_of(const Tables& tables, const Pass& pass) {
  if (pass.method == Method::kGaps)
    return tables.has_half_layers ? SeedingConfig::kGapReachAmongHalves : SeedingConfig::kGapReach;
  return pass.method == Method::kAutomaton ? 2 : 1;
}

struct Neighbour {
  int layer;
  float hole_cost = 0;   ///< of the layers that a track crosses on the way to it
  float scattering = 0;  ///< their variance of the kink, as in a LayerPairWindow
};

/// Follows one track away from a middle hit, and adds the first `reach` layers that can seed to a slice's neighbours.
class NeighbourWalk {
 public:
  NeighbourWalk(std::vector<Neighbour>& neighbours, int reach) : neighbours_(neighbours), reach_(reach) {}

  /// Each layer is listed once, with its least hole cost and its most scattering. Modules on one side of the beam
  /// count half towards the reach, since a track within their outline may well pass beside them.
  void meet_seeding_layer(int layer, float hole_cost, bool is_half = false) {
    next_.layer = layer;
    if (!is_done()) {
      auto known = std::ranges::find(neighbours_, layer, &Neighbour::layer);
      if (known == neighbours_.end()) known = neighbours_.insert(known, next_);
      known->hole_cost = std::min(known->hole_cost, next_.hole_cost);
      known->scattering = std::max(known->scattering, next_.scattering);
    }
    ++seeding_layers_;
    half_layers_ += is_half ? 1 : 2;
    next_.hole_cost += hole_cost;
  }
  /// For any layer that the track leaves behind.
  void scatter(float kink_variance) { next_.scattering += kink_variance; }
  [[nodiscard]] bool is_done() const { return half_layers_ >= 2 * reach_; }
  [[nodiscard]] int seeding_layers() const { return seeding_layers_; }

 private:
  std::vector<Neighbour>& neighbours_;
  int reach_;
  int seeding_layers_ = 0, half_layers_ = 0;
  Neighbour next_{};
};

inline void put_nearest_first(std::vector<Neighbour>& neighbours) {
  std::ranges::stable_sort(neighbours, {}, &Neighbour::hole_cost);
}

/// These append a pass's slices and windows to the table: for barrels and discs, and for the planes behind a target.
void add_cylindrical_windows(const Detector& detector, const Tables& tables, const Pass& pass, WindowTable& table);
void add_planar_windows(const Tables& tables, const Pass& pass, WindowTable& table);

}  // namespace sagitta::tracking
