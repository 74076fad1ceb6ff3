#include "worker/tracking/vertexing/vertex_fit.hpp"

#include <algorithm>
#include <cmath>

#include "common/model/units.hpp"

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

Trajectory::Trajectory(const Track& track, const Detector& detector)
    : d0_(track.parameters[kD0]),
      phi_(track.parameters[kPhi]),
      q_over_pt_(track.parameters[kQOverPt]),
      z0_(known(track.parameters[kZ0])),
      slope_(std::sinh(known(track.parameters[kEta]))),
      bend_(-kCurvaturePerTesla * detector.field.at(0, static_cast<float>(z0_)).bz),
      curvature_(bend_ * known(track.parameters[kQOverPt])),
      cos_phi_(std::cos(phi_)),
      sin_phi_(std::sin(phi_)) {
  // A circle this wide is a line to any detector, and needs no formulas of its own.
  if (std::abs(curvature_) < 1e-10) curvature_ = 1e-10;
  const double slope_by_eta = std::hypot(1.0, slope_);
  for (int row = 0; row < kParameters; ++row) {
    for (int column = 0; column <= row; ++column) {
      covariance_[packed(row, column)] =
          known(track.covariance[packed(row, column)], row == kZ0 && column == kZ0 ? 1 : 0) *
          (row == kEta ? slope_by_eta : 1) * (column == kEta ? slope_by_eta : 1);
    }
  }
}

double Trajectory::path_to(const Position& point) const {
  const double ahead = point[0] * cos_phi_ + point[1] * sin_phi_;
  const double left = point[1] * cos_phi_ - point[0] * sin_phi_ - d0_;
  return std::atan2(curvature_ * ahead, 1 - curvature_ * left) / curvature_;
}

double Trajectory::z_near(const Position& point) const { return z0_ + slope_ * path_to(point); }

Trajectory::Miss Trajectory::miss(const Position& point) const {
  const double path = path_to(point);
  const double k = curvature_;
  const double sine = std::sin(k * path);
  const double lever = 2 * std::pow(std::sin(k * path / 2) / k, 2);
  const double cosine = 1 - k * k * lever;
  const double heading_x = cos_phi_ * cosine - sin_phi_ * sine;
  const double heading_y = sin_phi_ * cosine + cos_phi_ * sine;
  const double x = sine / k * cos_phi_ - (d0_ + k * lever) * sin_phi_;
  const double y = sine / k * sin_phi_ + (d0_ + k * lever) * cos_phi_;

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

  Miss result{{side * per_side, (point[2] - z0_ - slope_ * path - tied * side) * per_height},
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

std::array<Position, 2> Trajectory::meetings(const Trajectory& other) const {
  // A circle is k/2 |p|^2 - b . p + c = 0. A sum of two without the square is the line through their crossings.
  const auto circle = [](const Trajectory& t) {
    const double scale = 1 + t.curvature_ * t.d0_;
    return Position{-scale * t.sin_phi_, scale * t.cos_phi_, t.d0_ + t.curvature_ * t.d0_ * t.d0_ / 2};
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

double FittedVertex::variance_along(const Position& direction) const {
  double sum = 0;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) sum += direction[i] * covariance[packed(i, j)] * direction[j];
  }
  return sum;
}

double FittedVertex::distance_of(const Trajectory& track) const {
  const Trajectory::Miss miss = track.miss(at);
  return miss.pull[0] * miss.pull[0] / (1 + variance_along(miss.gradient[0])) +
         miss.pull[1] * miss.pull[1] / (1 + variance_along(miss.gradient[1]));
}

FittedVertex fit_vertex(std::span<const Trajectory* const> tracks, Position start) {
  constexpr double kDamping = 1e-4;  // 1/mm^2; keeps parallel tracks from sending the vertex away
  constexpr int kMostIterations = 6;
  FittedVertex vertex{start, {}, 0};
  for (int iteration = 0; iteration < kMostIterations; ++iteration) {
    Symmetric3 information{kDamping, 0, kDamping, 0, 0, kDamping};
    Position pull{};
    vertex.chi2 = 0;
    for (const Trajectory* track : tracks) {
      const Trajectory::Miss miss = track->miss(vertex.at);
      for (int part = 0; part < 2; ++part) {
        vertex.chi2 += miss.pull[part] * miss.pull[part];
        for (int i = 0; i < 3; ++i) {
          pull[i] += miss.gradient[part][i] * miss.pull[part];
          for (int j = 0; j <= i; ++j) information[packed(i, j)] += miss.gradient[part][i] * miss.gradient[part][j];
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
