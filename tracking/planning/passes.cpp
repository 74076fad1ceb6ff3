#include "tracking/planning/passes.hpp"

#include <algorithm>
#include <cmath>

#include "tracking/geometry/layer_order.hpp"

namespace sagitta::tracking {
namespace {

/// Stiff tracks are found first, with the narrow windows of this momentum in GeV, whatever else is looked for.
constexpr float kStiff = 1;
constexpr float kNextTier = 0.4F;
/// A tier that comes this near to the last is not worth its time.
constexpr float kNearEnough = 1.4F;

/// Without a field the momentum only tells how much tracks scatter, and those at small angles are mostly soft.
constexpr float kUsualForward = 0.4F;

bool is_straight_and_forward(const Detector& detector) { return is_two_way(detector) && detector.field.is_zero(); }

/// The least momentum across the field. Behind a target that is nearly all of it, and least at the widest angle.
float softest_momentum(const Detector& detector, const Search& search) {
  if (is_straight_and_forward(detector)) return std::min(search.min_pt, kUsualForward);
  if (!detector.has_target || detector.field.is_zero()) return search.min_pt;
  // Planes at small angles would otherwise look for hardly any track.
  float widest = 0.2F;
  for (const Layer& layer : detector.layers) {
    if (layer.is_live())
      widest = std::max(widest, layer.high / std::hypot(layer.high, layer.position - detector.beam.z));
  }
  return search.min_pt / widest;
}

/// The transform needs hits in three layers in a row. Tracks in planes are short, and soft ones end early, so they may
/// have none. Between barrels the automaton doubles the time, and measures better only where hits are often missing.
bool needs_automaton(const Detector& detector, float softest) {
  constexpr float kReliable = 0.96F;
  const auto is_unreliable = [](const Layer& layer) { return can_vote(layer) && layer.efficiency < kReliable; };
  return detector.has_target || is_two_way(detector) ||
         (kStiff > kNearEnough * softest && std::ranges::any_of(detector.layers, is_unreliable));
}

}  // namespace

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
  if (detector.measures_z) {
    const bool momentum_matters =
        !detector.field.is_zero() ||
        std::ranges::any_of(detector.layers, [](const Layer& layer) { return layer.material > 0; });
    float stiffest = is_straight_and_forward(detector) ? kUsualForward : kStiff;
    // Ghosts crowd near the beam, where tracks are stiffest. Those tracks must go first, and take their ghosts along.
    if (std::ranges::any_of(detector.layers, [](const Layer& layer) { return layer.strips.exist(); }))
      stiffest /= kNextTier;
    for (float tier = stiffest; momentum_matters && tier > kNearEnough * softest; tier *= kNextTier)
      add(Method::kPrompt, tier);
    add(Method::kPrompt, softest);
    if (needs_automaton(detector, softest)) add(Method::kAutomaton, softest);
  } else {
    add(Method::kHough2D, softest);
  }
  if (search.displaced) add(Method::kDisplaced, softest);
  if (detector.measures_z) add(Method::kGaps, softest);
  return passes;
}

}  // namespace sagitta::tracking
