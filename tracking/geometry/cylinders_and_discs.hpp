#pragma once

#include "common/event/limits.hpp"
#include "tracking/geometry/helix_intersection.hpp"
#include "tracking/geometry/layer_grid.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// Barrels and discs about the z axis. Their grids go by azimuth and by v, which is z on a barrel and r on a disc.
/// This type's comments are the contract of every kind of surface.
struct CylindersAndDiscs {
  // Hits.

  SAGITTA_INLINE static RadialPlace radial_place(const Point& hit) { return {sqrt(hit.radius2()), hit.z}; }

  SAGITTA_INLINE static GridPlace grid_place(const Tables& tables, Int layer, const Records<LayerGrid>& /*grid*/,
                                             const Point& hit, Real r) {
    const Int phi_fixed = to_phi_fixed(atan2(hit.y - tables.beam.y, hit.x - tables.beam.x));
    if (!tables.has_discs) return {phi_fixed, hit.z};
    return {phi_fixed, select(Records(tables.surfaces, layer)[&Surface::is_disc] != 0, r, hit.z)};
  }

  /// For the patches that list a layer's modules: azimuth and z on a barrel, and x and y on a disc.
  SAGITTA_INLINE static ChartPlace chart(const Point& point, Mask is_disc) {
    return {select(is_disc, point.x, atan2(point.y, point.x)), select(is_disc, point.y, point.z)};
  }

  /// Moves a hit onto its surface if that is ideal, and returns its place within the surface's extent.
  SAGITTA_INLINE static Real project(const Records<Surface>& surface, Point& hit) {
    const Mask is_disc = surface[&Surface::is_disc] != 0;
    const Mask is_ideal = surface[&Surface::is_ideal] != 0;
    const Real r = max(sqrt(hit.radius2()), 1e-3F);
    const Real stretch = select(is_ideal & ~is_disc, surface[&Surface::position] / r, 1.0F);
    hit = {hit.x * stretch, hit.y * stretch, select(is_ideal & is_disc, surface[&Surface::position], hit.z)};
    return select(is_disc, r, hit.z);
  }

  /// Across the surface, from one hit to another.
  SAGITTA_INLINE static Real depth_between(const Point& from, const Point& to, Mask is_disc) {
    return select(is_disc, to.z - from.z, sqrt(to.radius2()) - sqrt(from.radius2()));
  }

  // Tracks.

  /// The part of a point's y that counts in the surface's outward direction (x, y).
  SAGITTA_INLINE static Real outward_y(const Point& at) { return at.y; }

  /// Adds to a hit's covariance in the track's frame what the correlation of its two coordinates gives.
  SAGITTA_INLINE static void add_stereo(const Records<Surface>& /*surface*/, const Incidence& /*incidence*/,
                                        Real /*slope*/, Real& /*cov_loc0_loc1*/, Real& /*var_loc1*/) {}

  /// Target::level of the surface through a point, and of that at a layer's position.
  SAGITTA_INLINE static Real level_of(const Point& point) { return point.radius2(); }
  SAGITTA_INLINE static Real level_at(Real position) { return square(position); }

  SAGITTA_INLINE static Arc arc_to(const TrackState& state, const Target& target) {
    if (none(target.is_disc)) return arc_to_cylinder(state, target.level);
    const Arc disc = arc_to_disc(state, target.z);
    if (none(~target.is_disc)) return disc;
    const Arc cylinder = arc_to_cylinder(state, target.level);
    return {select(target.is_disc, disc.tangent, cylinder.tangent),
            select(target.is_disc, disc.length, cylinder.length),
            (target.is_disc & disc.exists) | (~target.is_disc & cylinder.exists)};
  }

  /// A quick test that passes every track that does cross the layer. `radius` is the state's, and its path is at most
  /// `path_per_radius` times the change of that.
  SAGITTA_INLINE static Mask may_cross(const TrackState& state, Real radius, const Surface& surface,
                                       Direction direction, float path_per_radius) {
    if (surface.is_disc == 0) {
      const Real z = state.at.z + state.slope * (surface.position - radius);
      const Real spread = abs(z - state.at.z) * (path_per_radius - 1) + surface.margin;
      return (z + spread > surface.low) & (z - spread < surface.high);
    }
    const Real path = (surface.position - state.at.z) / state.slope;
    const Real furthest = radius + path;
    const Real nearest = radius + path * (1 / path_per_radius);
    return (path * static_cast<float>(direction) > -surface.behind) & (furthest > radius * -0.5F) &
           (max(furthest, nearest) > surface.low - surface.margin) &
           (min(furthest, nearest) < surface.high + surface.margin);
  }

  /// Before the step: those of the lanes whose arcs may end within `margin` of the layer's edges.
  SAGITTA_INLINE static Arrival predict_arrival(const Tables& tables, const Records<Surface>& surface,
                                                const TrackState& state, const Arc& arc, Direction direction,
                                                Real margin, Mask lanes) {
    const Mask is_disc = surface[&Surface::is_disc] != 0;
    Real inset = inset_within(state.at.z + state.slope * arc.length, surface[&Surface::low], surface[&Surface::high]);
    if (any(is_disc)) {
      const Point end = end_of(state, arc);
      const Mask is_before_beam = end.x * state.at.x + end.y * state.at.y > 0.0F;
      inset = select(is_disc, select(is_before_beam, inset_on_flat(tables, surface, end.x, end.y), -limits::kLength),
                     inset);
    }
    return {lanes & arc.exists & (arc.length * static_cast<float>(direction) > -surface[&Surface::behind]) &
                (inset > -margin),
            inset};
  }

  /// After the step: how far inside the layer's edges the tracks are.
  SAGITTA_INLINE static Real inset_after_step(const Tables& /*tables*/, const Records<Surface>& /*surface*/,
                                              const TrackState& /*state*/, Real predicted) {
    return predicted;
  }

  // Bins.

  /// Of a window about a middle hit.
  SAGITTA_INLINE static WindowBins window_bins(const Tables& /*tables*/, const LayerGrid& grid,
                                               const LayerPairWindow& window, unsigned phi_fixed, float /*y*/,
                                               float /*z*/) {
    const int first = phi_bin_of(grid, phi_fixed - window.half_phi_fixed);
    const int span = phi_bin_of(grid, phi_fixed + window.half_phi_fixed) - first;
    return {first, (span < 0 ? span + grid.phi_bins : span) + 1, v_bin_of(grid, window.low),
            v_bin_of(grid, window.high)};
  }

  /// Of a road about the state, at most `max_phi` to either side.
  SAGITTA_INLINE static RoadBins road_bins(const Tables& tables, const Records<LayerGrid>& /*record*/,
                                           const GridLanes& grid, const TrackState& state, const Incidence& incidence,
                                           const RoadExtent& road, float max_phi) {
    const Real sine = abs(incidence.sine);
    const Real half_phi = (road.loc0 + road.path * sine) * incidence.per_radius;
    const Real half_v =
        select(incidence.is_disc, road.path + road.loc0 * sine, road.loc1 + abs(state.slope) * road.path);
    const Real v = select(incidence.is_disc, state.at.radius2() * incidence.per_radius, state.at.z);
    const Int phi_fixed = to_phi_fixed(atan2(state.at.y - tables.beam.y, state.at.x - tables.beam.x));
    const Int spread = to_phi_fixed(clamp(half_phi, 0.0F, max_phi));
    return {grid.phi_bin_of(phi_fixed - spread), grid.phi_bin_of(phi_fixed + spread), grid.v_bin_of(v - half_v),
            grid.v_bin_of(v + half_v) + 1, incidence.per_radius};
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
