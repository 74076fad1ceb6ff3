// Which layers a track meets next. The stepping itself is in field_stepper.hpp.
#pragma once

#include <algorithm>

#include "tracking/propagation/config.hpp"
#include "tracking/propagation/field_stepper.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// Moves those of the lanes that meet their layer within `margin` of its edges.
SAGITTA_INLINE Arrival go_to_layer(TrackState& state, const Tables& tables, const Records<Surface>& surface,
                                   Direction direction, Real margin, Mask lanes) {
  const Target target = target_on(tables, surface);
  const Arc arc = arc_to(tables, state, target);
  const Arrival predicted = with_kind(tables, [&](auto kind) SAGITTA_LAMBDA {
    return kind.predict_arrival(tables, surface, state, arc, direction, margin, lanes);
  });
  if (none(predicted.lanes)) return predicted;
  lanes = advance(state, tables, target, arc, predicted.lanes);
  const Real inset = with_kind(
      tables, [&](auto kind) SAGITTA_LAMBDA { return kind.inset_after_step(tables, surface, state, predicted.inset); });
  return {lanes & (inset > -margin), inset};
}

/// Takes the lanes through the layers with material between their layers `from` and `to`, and calls
/// `visit(layer, surface, lanes)` on each that some cross.
template <class Visit>
SAGITTA_INLINE void go_through_layers_between(TrackState& state, const Tables& tables, const Pass& pass, Int from,
                                              Int to, Direction direction, Mask lanes, Visit visit) {
  const int* const first_between = tables.first_between[pass.skips_layers() || tables.has_half_layers ? 1 : 0];
  Int layer = gather(first_between, from * tables.layer_count + to);
  if (none(layer != to)) return;
  const Int last = gather(first_between, to * tables.layer_count + from);
  for (Mask open = lanes & (layer != to); any(open); layer += choose(open, direction * pass.heading, 0)) {
    const Records surface(tables.surfaces, layer);
    const Mask crosses = go_to_layer(state, tables, surface, direction, 0.0F, open).lanes;
    if (any(crosses)) visit(layer, surface, crosses);
    open &= layer != last;
  }
}

/// Offers the layers beyond each lane's start, one at a time for all lanes, in the order in which tracks meet them.
template <Direction kDirection>
class Navigator {
 public:
  SAGITTA_INLINE Navigator(const Tables& tables, const Pass& pass, Int start, Mask lanes)
      : start_(start), step_(kDirection * pass.heading), end_(step_ < 0 ? -1 : tables.layer_count), layer_(end_) {
    const PerLane<int> starts(start);
    for (const int lane : LanesOf(lanes))
      layer_ = step_ < 0 ? std::max(layer_, starts[lane]) : std::min(layer_, starts[lane]);
  }

  [[nodiscard]] SAGITTA_INLINE int layer() const { return layer_; }

  /// Goes on to the next layer that some of the lanes may cross, and returns those; none after the last layer.
  /// `radius` is the state's.
  SAGITTA_INLINE Mask next(const Tables& tables, const TrackState& state, Real radius, Mask lanes) {
    while (any(lanes) && layer_ != end_ && (layer_ += step_) != end_) {
      const Mask may_cross = with_kind(tables, [&](auto kind) SAGITTA_LAMBDA {
        return kind.may_cross(state, radius, tables.surfaces[layer_], kDirection, PropagationConfig::kMaxPathPerRadius);
      });
      const Mask near = lanes & (step_ < 0 ? start_ > layer_ : start_ < layer_) & may_cross;
      if (any(near)) return near;
    }
    return all_lanes_if(false);
  }

 private:
  Int start_;
  int step_, end_, layer_;
};

}  // namespace sagitta::tracking::SAGITTA_LANES
