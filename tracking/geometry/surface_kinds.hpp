// A kind of surface is a type with the static members of CylindersAndDiscs. The stages reach it through `with_kind`,
// and never ask which one it is.
#pragma once

#include "tracking/geometry/cylinders_and_discs.hpp"
#include "tracking/geometry/planes.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// Returns `visit(kind)`. Both calls are compiled, so `visit` should hold only what differs between the kinds.
template <class Visit>
SAGITTA_INLINE auto with_kind(const Tables& tables, Visit visit) {
  if (tables.surface_kind == SurfaceKind::kPlanes) return visit(Planes{});
  return visit(CylindersAndDiscs{});
}

SAGITTA_INLINE Target target_through(const Tables& tables, const Point& point, Mask is_disc) {
  return {with_kind(tables, [&](auto kind) SAGITTA_LAMBDA { return kind.level_of(point); }), point.z, is_disc};
}

SAGITTA_INLINE Target target_on(const Tables& tables, const Records<Surface>& surface) {
  const Real position = surface[&Surface::position];
  return {with_kind(tables, [&](auto kind) SAGITTA_LAMBDA { return kind.level_at(position); }), position,
          surface[&Surface::is_disc] != 0};
}

SAGITTA_INLINE Arc arc_to(const Tables& tables, const TrackState& state, const Target& target) {
  return with_kind(tables, [&](auto kind) SAGITTA_LAMBDA { return kind.arc_to(state, target); });
}

}  // namespace sagitta::tracking::SAGITTA_LANES
