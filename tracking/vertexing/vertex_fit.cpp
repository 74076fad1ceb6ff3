#include "tracking/vertexing/vertex_fit.hpp"

#include <algorithm>
#include <cmath>

#include "common/event/units.hpp"
#include "tracking/propagation/field_stepper.hpp"

namespace sagitta::tracking {
namespace {

using Row = std::array<double, kParameters>;

double known(float value, double otherwise = 0) { return std::isnan(value) ? otherwise : value; }

double dot(const Row& a, const Row& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3] + a[4] * b[4]; }

Symmetric3 inverse(const Symmetric3& m) {
  Symmetric3 cofactors{m[2] * m[5] - m[4] * m[4], m[3] * m[4] - m[1] * m[5], m[0] * m[5] - m[3] * m[3],
                       m[1] * m[4] - m[2] * m[3], m[1] * m[3] - m[0] * m[4], m[0] * m[2] - m[1] * m[1]};
  const double determinant = m[0] * cofactors[0] + m[1] * cofactors[1] + m[3] * cofactors[3];
  for (double& element : cofactors) element /= determinant;
  return cofactors;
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
  constexpr double kShortWay = 20;  // mm
  return tables_->field.kind != FieldGrid::kBox || !tables_->has_field || !(std::abs(x - at_[0]) > kShortWay);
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

  const Row side_by{cosine, sine / k, bend_ * lever, 0, 0};
  Row height_by{-slope_ * sine, -slope_ * k * lever, -slope_ * sine * bend_ * lever / 3, 1, path};
  const auto spread = [&](const Row& row) {
    Row product{};
    for (int i = 0; i < kParameters; ++i) {
      for (int j = 0; j < kParameters; ++j) product[i] += covariance_[packed(i, j)] * row[j];
    }
    return product;
  };
  const Row with_side = spread(side_by);
  const double var_side = std::max(dot(side_by, with_side), 1e-8);
  const double tied = dot(height_by, with_side) / var_side;
  for (int i = 0; i < kParameters; ++i) height_by[i] -= tied * side_by[i];
  const Row with_height = spread(height_by);
  const double per_side = 1 / std::sqrt(var_side);
  const double per_height = 1 / std::sqrt(std::max(dot(height_by, with_height), 1e-8));
  const double side = (point[1] - y) * heading_x - (point[0] - x) * heading_y;

  Residual result{{side * per_side, (point[2] - at_[2] - slope_ * path - tied * side) * per_height},
                  {{{-heading_y * per_side, heading_x * per_side, 0},
                    {(tied * heading_y - slope_ * heading_x) * per_height,
                     (-tied * heading_x - slope_ * heading_y) * per_height, per_height}}},
                  {}};
  Row shift{};
  for (int i = 0; i < kParameters; ++i)
    shift[i] = with_side[i] * per_side * result.pull[0] + with_height[i] * per_height * result.pull[1];
  const double turn = -k * sine * shift[kD0] + cosine * shift[kPhi] + bend_ * sine / k * shift[kQOverPt];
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

Vertex FittedVertex::as(Vertex::Kind kind, int tracks) const {
  const auto narrow = [](double value) { return static_cast<float>(value); };
  Vertex vertex{.kind = kind,
                .tracks = tracks,
                .ndf = 2 * tracks - 3,
                .chi2 = narrow(chi2),
                .pt = NAN,
                .mass = NAN,
                .lambda_mass = NAN,
                .flight = NAN,
                .significance = NAN};
  std::ranges::transform(at, vertex.position.begin(), narrow);
  std::ranges::transform(covariance, vertex.covariance.begin(), narrow);
  return vertex;
}

double FittedVertex::variance_along(const Position& direction) const {
  double sum = 0;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) sum += direction[i] * covariance[packed(i, j)] * direction[j];
  }
  return sum;
}

double FittedVertex::distance_of(const Trajectory& track) const {
  const Trajectory::Residual residual = track.residual(at);
  return residual.pull[0] * residual.pull[0] / (1 + variance_along(residual.gradient[0])) +
         residual.pull[1] * residual.pull[1] / (1 + variance_along(residual.gradient[1]));
}

FittedVertex fit_vertex(std::vector<Trajectory> tracks, Position start) {
  constexpr double kDamping = 1e-4;  // 1/mm^2; keeps parallel tracks from sending the vertex away
  constexpr int kMostIterations = 6;
  FittedVertex vertex{start, {}, 0};
  for (int iteration = 0; iteration < kMostIterations; ++iteration) {
    Symmetric3 information{kDamping, 0, kDamping, 0, 0, kDamping};
    Position pull{};
    vertex.chi2 = 0;
    for (Trajectory& track : tracks) {
      track.move_near(vertex.at[0]);
      const Trajectory::Residual residual = track.residual(vertex.at);
      for (int part = 0; part < 2; ++part) {
        vertex.chi2 += residual.pull[part] * residual.pull[part];
        for (int i = 0; i < 3; ++i) {
          pull[i] += residual.gradient[part][i] * residual.pull[part];
          for (int j = 0; j <= i; ++j)
            information[packed(i, j)] += residual.gradient[part][i] * residual.gradient[part][j];
        }
      }
    }
    vertex.covariance = inverse(information);
    const double gain = vertex.variance_along(pull);
    if (gain < 0.01 || iteration + 1 == kMostIterations) break;
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) vertex.at[i] -= vertex.covariance[packed(i, j)] * pull[j];
    }
  }
  return vertex;
}

}  // namespace sagitta::tracking
