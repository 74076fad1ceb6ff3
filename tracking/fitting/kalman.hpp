// The Kalman filter's steps at a layer. Following and fitting, on every device, use these and no others.
#pragma once

#include "common/detector/material.hpp"
#include "tracking/config.hpp"
#include "tracking/geometry/layer_grid.hpp"
#include "tracking/propagation/field_stepper.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

enum Direction : std::int8_t { kInwards = -1, kOutwards = 1 };

SAGITTA_INLINE Point hit_at(const Workspace& work, Int hit) {
  return {gather(work.x, hit), gather(work.y, hit), gather(work.z, hit)};
}

/// How a track meets a layer, and what a hit's errors there are in the track's frame.
struct Crossing {
  Mask is_disc;
  Real per_radius;    ///< a plane's x stands for its radius
  Real cosine, sine;  ///< of the angle from the track to the radius
  Real per_slope;
  Real obliquity;  ///< area of the layer per area of the (sideways, height) plane
  Real var_side, cov_side_height, var_height;

  SAGITTA_INLINE Crossing(const Tables& tables, const TrackState& state, const Records<Surface>& surface)
      : is_disc(surface[&Surface::is_disc] != 0) {
    const Real y = tables.has_walls ? Real(0.0F) : state.at.y;
    per_radius = 1.0F / sqrt(max(state.at.x * state.at.x + y * y, 1e-6F));
    cosine = state.ahead(state.at.x, y) * per_radius;
    sine = state.left(state.at.x, y) * per_radius;
    constexpr float kGrazing = 0.05F;
    obliquity = 1.0F / max(abs(select(is_disc, state.slope, cosine)), kGrazing);
    per_slope = select(state.slope < 0.0F, -obliquity, obliquity);
    const Real var_rphi = surface[&Surface::var_rphi];
    const Real var_r = surface[&Surface::var_r];
    const Real cosine2 = square(cosine);
    const Real sine2 = square(sine);
    var_side = var_rphi * cosine2 + var_r * sine2;
    cov_side_height = Real(state.slope * (var_rphi - var_r)) * Real(sine * cosine);
    var_height = Real(square(state.slope)) * (var_r * cosine2 + var_rphi * sine2) + surface[&Surface::var_z];
    if (!tables.has_walls) return;
    const Real stereo = surface[&Surface::cov_rphi_z];
    cov_side_height += stereo * cosine;
    var_height += Real(stereo * 2.0F) * Real(state.slope * sine);
  }
};

/// A hit less the prediction. `height` has the part that `side` explains taken out, so the two are independent.
struct Residual {
  Real side, height;
  Real depth;  ///< the transverse path from the state to the hit's own surface
};

/// What the filter expects of a hit: the covariance of its residual, in factors.
struct ResidualCovariance {
  Real var_side, var_height;
  Real per_side, per_height;  ///< the weights of a Residual's two parts
  Real height_by_side;

  /// `depth2` is the mean square of the hits' depth, over which the error of the direction acts.
  SAGITTA_INLINE ResidualCovariance(const TrackState& state, const Crossing& crossing, Real depth2 = 0.0F)
      : var_side((crossing.var_side + state.cov(kSideways, kSideways)) + depth2 * state.cov(kPhi, kPhi)),
        var_height((crossing.var_height + state.cov(kHeight, kHeight)) + depth2 * state.cov(kSlope, kSlope)),
        per_side(1.0F / max(var_side, 1e-10F)) {
    const Real mixed = crossing.cov_side_height + state.cov(kSideways, kHeight);
    height_by_side = mixed * per_side;
    per_height = 1.0F / max(var_height - height_by_side * mixed, abs(var_height) * 1e-6F + 1e-10F);
  }
};

/// All that it takes to hold hits against a prediction.
struct Prediction {
  Point at;
  Real cos_phi, sin_phi, slope, curvature;
  Real per_slope;
  Real per_side, per_height, height_by_side;
  Int is_disc;

  SAGITTA_INLINE static Prediction of(const TrackState& state, const Crossing& crossing,
                                      const ResidualCovariance& covariance) {
    return {state.at,
            state.cos_phi,
            state.sin_phi,
            state.slope,
            state.curvature(),
            crossing.per_slope,
            covariance.per_side,
            covariance.per_height,
            covariance.height_by_side,
            one_if(crossing.is_disc)};
  }

  /// That of one lane, in all of them.
  [[nodiscard]] SAGITTA_INLINE Prediction of_lane(int lane) const {
    const auto all = [lane](const auto& lanes) __attribute__((always_inline)) { return lane_of(lanes, lane); };
    return {{all(at.x), all(at.y), all(at.z)},
            all(cos_phi),
            all(sin_phi),
            all(slope),
            all(curvature),
            all(per_slope),
            all(per_side),
            all(per_height),
            all(height_by_side),
            all(is_disc)};
  }

  [[nodiscard]] SAGITTA_INLINE Residual residual(const Point& hit) const {
    const Real dx = hit.x - at.x;
    const Real dy = hit.y - at.y;
    const Real dz = hit.z - at.z;
    const Real ahead = dx * cos_phi + dy * sin_phi;
    const Real depth = select(is_disc > 0, dz * per_slope, ahead);
    const Real side = (dy * cos_phi - dx * sin_phi) - Real(curvature * depth) * (ahead - depth * 0.5F);
    return {side, (dz - slope * ahead) - height_by_side * side, depth};
  }

  [[nodiscard]] SAGITTA_INLINE Real chi2(const Residual& r) const {
    return Real(square(r.side)) * per_side + Real(square(r.height)) * per_height;
  }
};

/// Adds a hit in the lanes that take it. The others keep every bit.
SAGITTA_INLINE void update(TrackState& state, const ResidualCovariance& covariance, const Residual& residual,
                           Mask take) {
  const Real per_side = select(take, covariance.per_side, 0.0F);
  const Real per_height = select(take, covariance.per_height, 0.0F);
  const Real height_by_side = select(take, covariance.height_by_side, 0.0F);
  const Real side = select(take, residual.side, 0.0F);
  const Real height = select(take, residual.height, 0.0F);
  Real with_side[kParameters];
  Real with_height[kParameters];
  Real shift[kParameters];
  SAGITTA_UNROLL for (int row = 0; row < kParameters; ++row) {
    with_side[row] = state.cov(row, kSideways);
    with_height[row] = state.cov(row, kHeight) - height_by_side * with_side[row];
  }
  SAGITTA_UNROLL for (int row = 0; row < kParameters; ++row) {
    const Real side_gain = with_side[row] * per_side;
    const Real height_gain = with_height[row] * per_height;
    shift[row] = side_gain * side + height_gain * height;
    SAGITTA_UNROLL for (int column = 0; column <= row; ++column) {
      state.cov(row, column) =
          (state.cov(row, column) - side_gain * with_side[column]) - height_gain * with_height[column];
    }
  }
  state.at = {state.at.x - shift[kSideways] * state.sin_phi, state.at.y + shift[kSideways] * state.cos_phi,
              state.at.z + shift[kHeight]};
  const Real angle2 = square(shift[kPhi]);
  state.turn(polynomial(angle2, 1.0F, -0.5F, 1.0F / 24), shift[kPhi] * polynomial(angle2, 1.0F, -1.0F / 6));
  state.q_over_pt += shift[kQOverPt];
  state.slope += shift[kSlope];
}

/// Highland's variance of the scattering angle in one plane. `q_over_pt2` is the best guess at (q/pT)^2, and `material`
/// the radiation lengths along the transverse part of the path.
SAGITTA_INLINE Real scattering_variance(Real slope, Real q_over_pt2, Real material) {
  const Real secant2 = slope * slope + 1.0F;
  const Real per_p2 = q_over_pt2 / secant2;
  const Real path_per_beta2 = Real(material * sqrt(secant2)) * (per_p2 * (kPionMass * kPionMass) + 1.0F);
  const Real angle = rough_log(path_per_beta2) * (kHighlandGev * kHighlandPerLog) + kHighlandGev;
  return Real(square(angle)) * Real(path_per_beta2 * per_p2);
}

/// Scattering and mean energy loss in a layer.
SAGITTA_INLINE void cross_material(TrackState& state, const Crossing& crossing, const Records<Surface>& surface,
                                   Real q_over_pt2, Direction direction, Mask crosses) {
  const Real variance = select(
      crosses, scattering_variance(state.slope, q_over_pt2, surface[&Surface::material] * crossing.obliquity), 0.0F);
  const Real secant2 = state.slope * state.slope + 1.0F;
  const Real q_by_dip = state.q_over_pt * state.slope;
  const Real var_phi = variance * secant2;
  state.cov(kPhi, kPhi) += var_phi;
  state.cov(kSlope, kSlope) += var_phi * secant2;
  state.cov(kSlope, kQOverPt) += var_phi * q_by_dip;
  state.cov(kQOverPt, kQOverPt) += Real(variance * q_by_dip) * q_by_dip;

  const Real per_beta3 = q_over_pt2 / secant2 * (1.5F * kPionMass * kPionMass) + 1.0F;
  const Real lost = Real(surface[&Surface::energy_loss] * crossing.obliquity) * Real(abs(state.q_over_pt) * per_beta3);
  state.q_over_pt += select(crosses, min(lost, 0.2F) * static_cast<float>(direction), 0.0F) * state.q_over_pt;
}

/// A state at `hit` that heads along the circle of the given q/pT through `other`, which lies further on in
/// `direction`. Only the error of q/pT is meant; the others are loose, but not so loose that single precision fails.
SAGITTA_INLINE TrackState start_at(const Job& job, Int hit, Int other, Direction direction, Real q_over_pt,
                                   Real var_q_over_pt) {
  const Workspace& work = job.work;
  const Point to = hit_at(work, other);
  TrackState state;
  state.at = hit_at(work, hit);
  state.q_over_pt = q_over_pt;
  const Real dx = to.x - state.at.x;
  const Real dy = to.y - state.at.y;
  const Real chord = max(sqrt(dx * dx + dy * dy), 1e-3F);
  const Real per_chord = static_cast<float>(direction) / chord;
  state.cos_phi = dx * per_chord;
  state.sin_phi = dy * per_chord;
  state.slope = (to.z - state.at.z) * per_chord;
  state.bend = job.tables.field.central_bend;
  if (job.tables.field.kind != FieldGrid::kUniform) {
    state.bend =
        field_rates(job.tables.field, state,
                    state.moved(chord * (static_cast<float>(direction) / 3), 0.0F, (to.z - state.at.z) * (1.0F / 3)))
            .bend;
  }
  const Real sine = clamp(state.curvature() * chord * (-0.5F * static_cast<float>(direction)), -0.9F, 0.9F);
  state.turn(sqrt(1.0F - sine * sine), sine);
  state.slope = state.slope / arc_ratio(sine * sine);

  const Records near_surface(job.tables.surfaces, gather(work.layer, hit));
  const Crossing near(job.tables, state, near_surface);
  const Crossing far(job.tables, state, Records(job.tables.surfaces, gather(work.layer, other)));
  const Real secant2 = state.slope * state.slope + 1.0F;
  const Real var_kink = scattering_variance(state.slope, square(q_over_pt), near_surface[&Surface::material]) * secant2;
  const Real per_chord2 = square(per_chord);
  SAGITTA_UNROLL for (Real& element : state.covariance) element = 0.0F;
  state.cov(kSideways, kSideways) = near.var_side * tuning::kLooseStart;
  state.cov(kHeight, kHeight) = near.var_height * tuning::kLooseStart;
  constexpr float kLinearAngle2 = 0.01F;  // an update must not turn the track further than the filter is linear
  Real var_phi = (near.var_side + far.var_side) * per_chord2 + var_kink;
  if (job.tables.field.kind == FieldGrid::kBox) {
    // The field at one point says little of a long chord.
    const Real turn = Real(chord * q_over_pt) * job.tables.field.central_bend;
    var_phi += select(chord > 2 * job.tables.field.longest_step, Real(square(turn)) * 0.1F, 0.0F);
  }
  state.cov(kPhi, kPhi) = min(var_phi * tuning::kLooseStart + square(state.bend * chord) * var_q_over_pt,
                              max(var_phi * 4.0F, kLinearAngle2));
  state.cov(kSlope, kSlope) =
      ((near.var_height + far.var_height) * per_chord2 + var_kink * secant2) * tuning::kLooseStart;
  state.cov(kQOverPt, kQOverPt) = var_q_over_pt;
  return state;
}

}  // namespace sagitta::tracking::SAGITTA_LANES
