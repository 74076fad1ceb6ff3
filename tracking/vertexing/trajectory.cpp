#include "tracking/vertexing/trajectory.hpp"

#include <algorithm>

#include "tracking/propagation/field_stepper.hpp"
#include "tracking/vertexing/config.hpp"

namespace sagitta::tracking {
namespace {

using JacobianRow = std::array<double, kParameters>;

double row_product(const JacobianRow& a, const JacobianRow& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3] + a[4] * b[4];
}

}  // namespace

Trajectory::Trajectory(const Track& track, const Plan& plan)
    : tables_(&plan.tables()),
      cos_phi_(std::cos(double{track.parameters[kPhi]})),
      sin_phi_(std::sin(double{track.parameters[kPhi]})),
      q_over_pt_(track.parameters[kQOverPt]),
      slope_(std::sinh(known(track.parameters[kEta]))),
      at_{-track.parameters[kD0] * sin_phi_, track.parameters[kD0] * cos_phi_, known(track.parameters[kZ0])} {
  set_bend(-kCurvaturePerTesla * plan.frame().field_at({0, 0, static_cast<float>(at_[2])})[2]);
  const double slope_by_eta = std::hypot(1.0, slope_);
  for (int row = 0; row < kParameters; ++row) {
    for (int column = 0; column <= row; ++column) {
      covariance_[packed(row, column)] =
          known(track.covariance[packed(row, column)], row == kZ0 && column == kZ0 ? 1 : 0) *
          (row == kEta ? slope_by_eta : 1) * (column == kEta ? slope_by_eta : 1);
    }
  }
}

void Trajectory::set_bend(double bend) {
  bend_ = bend;
  curvature_ = bend * (std::isnan(q_over_pt_) ? 0 : q_over_pt_);
  // A circle this wide is a line to any detector, and needs no formulas of its own.
  if (std::abs(curvature_) < 1e-10) curvature_ = 1e-10;
}

bool Trajectory::holds_at(double x) const {
  return tables_->field.kind != FieldGrid::kBox || !tables_->has_field ||
         !(std::abs(x - at_[0]) > VertexingConfig::kHelixStretch / 2);
}

void Trajectory::move_near(double x) {
  if (holds_at(x)) return;
  namespace lanes = SAGITTA_LANES;
  const auto narrow = [](double value) { return lanes::Real(static_cast<float>(value)); };
  lanes::TrackState state{{narrow(at_[0]), narrow(at_[1]), narrow(at_[2])},
                          narrow(cos_phi_),
                          narrow(sin_phi_),
                          narrow(slope_),
                          narrow(q_over_pt_),
                          narrow(bend_),
                          {}};
  std::ranges::transform(covariance_, state.covariance, narrow);
  go_to_plane(state, *tables_, narrow(x));

  at_ = {state.at.x.v, state.at.y.v, state.at.z.v};
  cos_phi_ = state.cos_phi.v;
  sin_phi_ = state.sin_phi.v;
  slope_ = state.slope.v;
  q_over_pt_ = state.q_over_pt.v;
  set_bend(state.bend.v);
  std::ranges::transform(state.covariance, covariance_.begin(), &lanes::Real::v);
}

std::array<double, 2> Trajectory::turn_to(const Position& point) const {
  const double ahead = (point[0] - at_[0]) * cos_phi_ + (point[1] - at_[1]) * sin_phi_;
  const double left = (point[1] - at_[1]) * cos_phi_ - (point[0] - at_[0]) * sin_phi_;
  return {curvature_ * ahead, 1 - curvature_ * left};
}

Position Trajectory::passing(double x) const {
  const double path = (x - at_[0]) / cos_phi_;
  return {x, at_[1] + path * (sin_phi_ + curvature_ * path / (2 * cos_phi_)), at_[2] + slope_ * path};
}

double Trajectory::z_near(const Position& point) const {
  const auto [sine, cosine] = turn_to(point);
  return at_[2] + slope_ * SAGITTA_LANES::atan2(static_cast<float>(sine), static_cast<float>(cosine)).v / curvature_;
}

Trajectory::Residual Trajectory::residual(const Position& point) const {
  if (holds_at(point[0])) return residual_of_helix(point);
  Trajectory nearby = *this;
  nearby.move_near(point[0]);
  return nearby.residual_of_helix(point);
}

Trajectory::Residual Trajectory::residual_of_helix(const Position& point) const {
  const double k = curvature_;
  const auto turn_parts = turn_to(point);
  const double path = std::atan2(turn_parts[0], turn_parts[1]) / k;
  const double per_norm = 1 / std::sqrt(turn_parts[0] * turn_parts[0] + turn_parts[1] * turn_parts[1]);
  const double sine = turn_parts[0] * per_norm;
  const double cosine = turn_parts[1] * per_norm;
  const double lever = (cosine > 0 ? sine * sine / (1 + cosine) : 1 - cosine) / (k * k);
  const double heading_x = cos_phi_ * cosine - sin_phi_ * sine;
  const double heading_y = sin_phi_ * cosine + cos_phi_ * sine;
  const double x = at_[0] + sine / k * cos_phi_ - k * lever * sin_phi_;
  const double y = at_[1] + sine / k * sin_phi_ + k * lever * cos_phi_;

  const SAGITTA_LANES::HelixJacobian<double> jacobian(k, bend_, slope_, path, sine / k, lever);
  const JacobianRow loc0_by{jacobian.loc0_by_loc0, jacobian.loc0_by_phi, jacobian.loc0_by_q, 0, 0};
  JacobianRow loc1_by{jacobian.loc1_by_loc0, jacobian.loc1_by_phi, jacobian.loc1_by_q, 1, jacobian.loc1_by_slope};
  const auto spread = [&](const JacobianRow& row) {
    JacobianRow product{};
    for (int i = 0; i < kParameters; ++i) {
      for (int j = 0; j < kParameters; ++j) product[i] += covariance_[packed(i, j)] * row[j];
    }
    return product;
  };
  const JacobianRow with_loc0 = spread(loc0_by);
  const double var_loc0 = std::max(row_product(loc0_by, with_loc0), 1e-8);
  const double loc1_by_loc0 = row_product(loc1_by, with_loc0) / var_loc0;
  for (int i = 0; i < kParameters; ++i) loc1_by[i] -= loc1_by_loc0 * loc0_by[i];
  const JacobianRow with_loc1 = spread(loc1_by);
  const double per_sigma0 = 1 / std::sqrt(var_loc0);
  const double per_sigma1 = 1 / std::sqrt(std::max(row_product(loc1_by, with_loc1), 1e-8));
  const double loc0 = (point[1] - y) * heading_x - (point[0] - x) * heading_y;

  Residual result{{loc0 * per_sigma0, (point[2] - at_[2] - slope_ * path - loc1_by_loc0 * loc0) * per_sigma1},
                  {{{-heading_y * per_sigma0, heading_x * per_sigma0, 0},
                    {(loc1_by_loc0 * heading_y - slope_ * heading_x) * per_sigma1,
                     (-loc1_by_loc0 * heading_x - slope_ * heading_y) * per_sigma1, per_sigma1}}},
                  {}};
  JacobianRow shift{};
  for (int i = 0; i < kParameters; ++i)
    shift[i] = with_loc0[i] * per_sigma0 * result.pull[0] + with_loc1[i] * per_sigma1 * result.pull[1];
  const double turn =
      jacobian.phi_by_loc0 * shift[kD0] + jacobian.phi_by_phi * shift[kPhi] + jacobian.phi_by_q * shift[kQOverPt];
  const double pt = 1 / std::abs(q_over_pt_ + shift[kQOverPt]);
  result.momentum = {pt * (heading_x - turn * heading_y), pt * (heading_y + turn * heading_x),
                     pt * (slope_ + shift[kEta])};
  return result;
}

std::array<Position, 2> Trajectory::intersections(const Trajectory& other) const {
  // A circle is k/2 |p|^2 - b . p + c = 0. A sum of two without the square is the line through their crossings.
  const auto circle = [](const Trajectory& t) {
    const double x = t.at_[0];
    const double y = t.at_[1];
    return Position{t.curvature_ * x - t.sin_phi_, t.curvature_ * y + t.cos_phi_,
                    y * t.cos_phi_ - x * t.sin_phi_ + t.curvature_ * (x * x + y * y) / 2};
  };
  const bool is_rounder = std::abs(curvature_) >= std::abs(other.curvature_);
  const Trajectory& round = is_rounder ? *this : other;
  const Trajectory& flat = is_rounder ? other : *this;
  const Position a = circle(round);
  Position line = circle(flat);
  for (int i = 0; i < 3; ++i) line[i] -= flat.curvature_ / round.curvature_ * a[i];
  const double norm = std::sqrt(line[0] * line[0] + line[1] * line[1]) + 1e-30;
  const double nx = line[0] / norm;
  const double ny = line[1] / norm;
  const double offset = line[2] / norm;
  const double b = a[1] * nx - a[0] * ny;
  const double c = round.curvature_ / 2 * offset * offset - offset * (a[0] * nx + a[1] * ny) + a[2];
  const double root2 = b * b - 2 * round.curvature_ * c;
  const double q = b + std::copysign(std::sqrt(std::max(root2, 0.0)), b);
  std::array<Position, 2> points{};
  for (int i = 0; i < 2; ++i) {
    const double along = i == 0 && root2 > 0 ? 2 * c / q : q / round.curvature_;
    points[i] = {offset * nx - along * ny, offset * ny + along * nx, 0};
  }
  return points;
}

}  // namespace sagitta::tracking
