#include "tracking/planning/passes.hpp"

#include <algorithm>
#include <cmath>

#include "tracking/geometry/layer_order.hpp"
#include "tracking/planning/config.hpp"

namespace sagitta::tracking {
namespace {

bool is_straight_and_forward(const Detector& detector) { return is_two_way(detector) && detector.field.is_zero(); }

/// Its seeds span the layers that a track passes by, which leaves little to an automaton or a pass for stiff tracks.
bool is_vertex_detector(const Detector& detector) {
  return is_straight_and_forward(detector) && std::ranges::any_of(detector.layers, &Layer::is_half);
}

/// The least momentum across the field. Behind a target that is nearly all of it, and least at the widest angle.
float softest_momentum(const Detector& detector, const Search& search) {
  if (is_straight_and_forward(detector)) return std::min(search.min_pt, PlanningConfig::kUsualForwardPt);
  if (!detector.has_target || detector.field.is_zero()) return search.min_pt;

  float widest = PlanningConfig::kMinTargetSine;
  for (const Layer& layer : detector.layers) {
    if (layer.is_live())
      widest = std::max(widest, layer.high / std::hypot(layer.high, layer.position - detector.beam.z));
  }
  return search.min_pt / widest;
}

/// The transform needs hits in three layers in a row. Tracks in planes are short, and soft ones end early, so they may
/// have none. Between barrels the automaton doubles the time, and measures better only where hits are often missing.
bool needs_automaton(const Detector& detector, float softest) {
  const auto is_unreliable = [](const Layer& layer) {
    return can_seed(layer) && layer.efficiency < PlanningConfig::kReliableEfficiency;
  };
  return detector.has_target || is_two_way(detector) ||
         (PlanningConfig::kFirstPassPt > PlanningConfig::kMinPassRatio * softest &&
          std::ranges::any_of(detector.layers, is_unreliable));
}

}  // namespace

bool has_wide_pass(const Detector& detector, const Search& search) {
  return !search.displaced && is_vertex_detector(detector);
}

std::vector<Pass> choose_passes(const Detector& detector, const Search& search) {
  std::vector<Pass> passes;
  const auto add = [&](Method method, float momentum) {
    for (const int heading : {1, -1}) {
      passes.push_back({.method = method,
                        .number = static_cast<std::uint8_t>(passes.size()),
                        .heading = static_cast<std::int8_t>(heading),
                        .max_q_over_pt = 1 / momentum});
      if (!is_two_way(detector)) break;
    }
  };
  const float softest = softest_momentum(detector, search);
  if (is_vertex_detector(detector)) {
    add(Method::kPrompt, softest);
  } else if (detector.measures_z) {
    const bool momentum_matters =
        !detector.field.is_zero() ||
        std::ranges::any_of(detector.layers, [](const Layer& layer) { return layer.material > 0; });
    float stiffest = is_straight_and_forward(detector) ? PlanningConfig::kUsualForwardPt : PlanningConfig::kFirstPassPt;
    // Ghosts crowd near the beam, where tracks are stiffest. Those tracks must go first, and take their ghosts along.
    if (std::ranges::any_of(detector.layers, [](const Layer& layer) { return layer.strips.exist(); }))
      stiffest /= PlanningConfig::kNextPassFactor;
    while (momentum_matters && stiffest > PlanningConfig::kMinPassRatio * softest) {
      add(Method::kPrompt, stiffest);
      stiffest *= PlanningConfig::kNextPassFactor;
    }
    add(Method::kPrompt, softest);
    if (needs_automaton(detector, softest)) add(Method::kAutomaton, softest);
  } else {
    add(Method::kHough2D, softest);
  }
  if (search.displaced || has_wide_pass(detector, search)) add(Method::kDisplaced, softest);
  if (detector.measures_z) add(Method::kGaps, softest);
  return passes;
}

}  // namespace sagitta::tracking
