#pragma once

#include "tracking/binning/config.hpp"
#include "tracking/geometry/helix_intersection.hpp"
#include "tracking/geometry/layer_grid.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// Planes at constant x behind a target, in the frame of frame.hpp. CylindersAndDiscs has the members' contracts.
///
/// Their grids have z in place of the azimuth and y for v. Hits are densest near the beam, so bins are even in a
/// warped coordinate, which runs from -1 to 1 over the plane.
struct Planes {
  SAGITTA_INLINE static RadialPlace radial_place(const Point& hit) {
    return {sqrt(hit.y * hit.y + hit.z * hit.z), hit.x};
  }

  SAGITTA_INLINE static GridPlace grid_place(const Tables& /*tables*/, Int /*layer*/, const Records<LayerGrid>& grid,
                                             const Point& hit, Real /*r*/) {
    const Real length = grid[&LayerGrid::warp_length];
    return {phi_fixed_of(hit.z, length), warped(hit.y, length)};
  }

  SAGITTA_INLINE static ChartPlace chart(const Point& point, Mask /*is_disc*/) { return {point.y, point.z}; }

  SAGITTA_INLINE static Real project(const Records<Surface>& surface, Point& hit) {
    hit.x = select(surface[&Surface::is_ideal] != 0, surface[&Surface::position], hit.x);
    return radial_place(hit).r;
  }

  SAGITTA_INLINE static Real depth_between(const Point& from, const Point& to, Mask /*is_disc*/) {
    return to.x - from.x;
  }

  SAGITTA_INLINE static Real outward_y(const Point& /*at*/) { return 0.0F; }

  SAGITTA_INLINE static void add_stereo(const Records<Surface>& surface, const Incidence& incidence, Real slope,
                                        Real& cov_loc0_loc1, Real& var_loc1) {
    const Real stereo = surface[&Surface::cov_rphi_z];
    cov_loc0_loc1 += stereo * incidence.cosine;
    var_loc1 += Real(stereo * 2.0F) * Real(slope * incidence.sine);
  }

  SAGITTA_INLINE static Real level_of(const Point& point) { return point.x; }
  SAGITTA_INLINE static Real level_at(Real position) { return position; }
  SAGITTA_INLINE static Arc arc_to(const TrackState& state, const Target& target) {
    return arc_to_plane(state, target.level);
  }

  // A magnet may lie on the way to a plane, so only the step itself tells where it ends.

  SAGITTA_INLINE static Mask may_cross(const TrackState& /*state*/, Real /*radius*/, const Surface& /*surface*/,
                                       Direction /*direction*/, float /*path_per_radius*/) {
    return all_lanes_if(true);
  }

  SAGITTA_INLINE static Arrival predict_arrival(const Tables& /*tables*/, const Records<Surface>& /*surface*/,
                                                const TrackState& /*state*/, const Arc& /*arc*/,
                                                Direction /*direction*/, Real /*margin*/, Mask lanes) {
    return {lanes, 0.0F};
  }

  SAGITTA_INLINE static Real inset_after_step(const Tables& tables, const Records<Surface>& surface,
                                              const TrackState& state, Real /*predicted*/) {
    return inset_on_flat(tables, surface, state.at.y, state.at.z);
  }

  /// The window lies about the middle hit's projection from the target.
  SAGITTA_INLINE static WindowBins window_bins(const Tables& tables, const LayerGrid& grid,
                                               const LayerPairWindow& window, unsigned /*phi_fixed*/, float y,
                                               float z) {
    const float centre_y = tables.beam.y + (y - tables.beam.y) * window.projection;
    const float centre_z = tables.beam.z + (z - tables.beam.z) * window.projection;
    const int first = phi_bin_at(grid, centre_z - window.half_z);
    return {first, phi_bin_at(grid, centre_z + window.half_z) - first + 1, v_bin_at(grid, centre_y - window.half_y),
            v_bin_at(grid, centre_y + window.half_y)};
  }

  SAGITTA_INLINE static RoadBins road_bins(const Tables& /*tables*/, const Records<LayerGrid>& record,
                                           const GridLanes& grid, const TrackState& state, const Incidence& incidence,
                                           const RoadExtent& road, float /*max_phi*/) {
    const Point& at = state.at;
    const Real length = record[&LayerGrid::warp_length];
    const Real half_y = (road.loc0 + road.depth * abs(incidence.sine)) * incidence.obliquity;
    const Real half_z = road.loc1 + abs(state.slope) * road.path;
    const Int first_phi_bin = grid.phi_bin_of(phi_fixed_of(at.z - half_z, length));
    const Int first_v_bin = grid.v_bin_of(warped(at.y - half_y, length));
    return {first_phi_bin, max(grid.phi_bin_of(phi_fixed_of(at.z + half_z, length)), first_phi_bin), first_v_bin,
            max(grid.v_bin_of(warped(at.y + half_y, length)), first_v_bin) + 1,
            warped_per_mm(at.y, length) * Real(warped_per_mm(at.z, length) * kPi)};
  }

 private:
  static constexpr float kScale = (BinningConfig::kWarpLengthsPerPlane + 1) / BinningConfig::kWarpLengthsPerPlane;

  SAGITTA_INLINE static Real warped(Real coordinate, Real length) {
    return coordinate * kScale / (abs(coordinate) + length);
  }
  SAGITTA_INLINE static Real warped_per_mm(Real coordinate, Real length) {
    return length * kScale / square(abs(coordinate) + length);
  }
  /// It never wraps around.
  SAGITTA_INLINE static Int phi_fixed_of(Real z, Real length) {
    return truncate(clamp(warped(z, length) * 32768.0F + 32768.0F, 0.0F, 65535.0F)) << 16;
  }
  SAGITTA_INLINE static int phi_bin_at(const LayerGrid& grid, float z) {
    return phi_bin_of(grid, static_cast<unsigned>(PerLane<int>(phi_fixed_of(z, grid.warp_length))[0]));
  }
  SAGITTA_INLINE static int v_bin_at(const LayerGrid& grid, float y) {
    return v_bin_of(grid, PerLane<float>(warped(y, grid.warp_length))[0]);
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
