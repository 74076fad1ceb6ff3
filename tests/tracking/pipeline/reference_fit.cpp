#include "tests/tracking/pipeline/reference_fit.hpp"

#include <cmath>
#include <valarray>

namespace sagitta::testing {
namespace {

using Vector = std::valarray<double>;
using Matrix = std::vector<Vector>;

constexpr double kMass = 0.13957;

/// x, y, z, azimuth, dip.
Vector derivative(const Field& field, const Vector& s, double q_over_p) {
  const double r = std::max(std::hypot(s[0], s[1]), 1e-9);
  const FieldValue b = field.at(static_cast<float>(r), static_cast<float>(s[2]));
  const double along = b.br * (s[0] * std::cos(s[3]) + s[1] * std::sin(s[3])) / r;
  const double across = b.br * (s[1] * std::cos(s[3]) - s[0] * std::sin(s[3])) / r;
  const double k = 0.299792458e-3 * q_over_p;
  return {std::cos(s[3]) * std::cos(s[4]), std::sin(s[3]) * std::cos(s[4]), std::sin(s[4]),
          -k * (b.bz - std::tan(s[4]) * along), k * across};
}

void go_to(const Field& field, Vector& s, double q_over_p, bool is_disc, double position) {
  for (double step = 1; std::abs(step) > 1e-9;) {
    const Vector a = derivative(field, s, q_over_p);
    const double r = std::hypot(s[0], s[1]);
    step = std::min(is_disc ? (position - s[2]) / a[2] : (position - r) / (r < 5 ? 1 : (s[0] * a[0] + s[1] * a[1]) / r),
                    20.0);
    const Vector b = derivative(field, s + a * (step / 2), q_over_p);
    const Vector c = derivative(field, s + b * (step / 2), q_over_p);
    s += (a + 2.0 * b + 2.0 * c + derivative(field, s + c * step, q_over_p)) * (step / 6);
  }
}

/// All in units of their errors: the kinks themselves, then two for each measured hit.
Vector residuals(const Detector& detector, const std::vector<ReferenceHit>& hits, const Vector& p, double momentum) {
  std::vector<double> out(std::begin(p) + kParameters, std::end(p));
  Vector s{-p[kD0] * std::sin(p[kPhi]), p[kD0] * std::cos(p[kPhi]), p[kZ0], p[kPhi], std::atan(std::sinh(p[kEta]))};
  double q_over_p = p[kQOverPt] * std::cos(s[4]);
  for (std::size_t i = 0; i < hits.size(); ++i) {
    const Layer& layer = detector.layers[hits[i].layer];
    const auto [x, y, z] = hits[i].at;
    const bool is_on_surface = !hits[i].is_measured || layer.thickness == 0;
    go_to(detector.field, s, q_over_p, layer.is_disc(),
          is_on_surface ? layer.position : (layer.is_disc() ? z : std::hypot(x, y)));
    const double r = std::hypot(s[0], s[1]);
    if (hits[i].is_measured) {
      out.push_back((y * s[0] - x * s[1]) / std::hypot(x, y) / layer.sigma_rphi);
      out.push_back((layer.is_disc() ? std::hypot(x, y) - r : z - s[2]) / layer.sigma_along());
    }
    if (layer.material == 0) continue;
    const double path =
        layer.material / std::abs(layer.is_disc()
                                      ? std::sin(s[4])
                                      : std::cos(s[4]) * (s[0] * std::cos(s[3]) + s[1] * std::sin(s[3])) / r);
    const double beta = momentum / std::hypot(momentum, kMass);
    const double angle = 0.0136 / (beta * momentum) * std::sqrt(path) * (1 + 0.038 * std::log(path / (beta * beta)));
    s[3] += p[kParameters + 2 * i] * angle / std::cos(s[4]);
    s[4] += p[kParameters + 2 * i + 1] * angle;
    q_over_p /= 1 - 0.039 * path / std::pow(beta, 3) * std::abs(q_over_p);
  }
  return {out.data(), out.size()};
}

/// Gauss-Jordan; the matrix is positive definite, so it needs no pivoting.
Matrix inverse(Matrix m) {
  for (std::size_t k = 0; k < m.size(); ++k) {
    const double pivot = m[k][k];
    m[k][k] = 1;
    m[k] /= pivot;
    for (std::size_t row = 0; row < m.size(); ++row) {
      if (row == k) continue;
      const double factor = m[row][k];
      m[row][k] = 0;
      m[row] -= factor * m[k];
    }
  }
  return m;
}

}  // namespace

ReferenceFit reference_fit(const Detector& detector, const std::vector<ReferenceHit>& hits,
                           std::array<double, kParameters> start) {
  Vector p(kParameters + 2 * hits.size());
  std::ranges::copy(start, std::begin(p));
  double momentum = 0;  // for the scattering; like the filter, the fit knows only its own estimate
  const auto at = [&](const Vector& point) { return residuals(detector, hits, point, momentum); };
  Matrix covariance;
  for (int iteration = 0; iteration < 3; ++iteration) {
    momentum = std::cosh(p[kEta]) / std::abs(p[kQOverPt]);
    const Vector here = at(p);
    Matrix columns;
    for (std::size_t i = 0; i < p.size(); ++i) {
      Vector moved = p;
      const double step = i == kPhi || i == kEta || i == kQOverPt ? 1e-4 : 0.05;
      moved[i] += step;
      columns.emplace_back((at(moved) - here) / step);
    }
    Matrix normal(p.size(), Vector(p.size()));
    Vector gradient(p.size());
    for (std::size_t i = 0; i < p.size(); ++i) {
      gradient[i] = (columns[i] * here).sum();
      for (std::size_t j = 0; j < p.size(); ++j) normal[i][j] = (columns[i] * columns[j]).sum();
    }
    covariance = inverse(normal);
    for (std::size_t i = 0; i < p.size(); ++i) p[i] -= (covariance[i] * gradient).sum();
  }
  ReferenceFit fit{{}, {}, (at(p) * at(p)).sum()};
  for (int row = 0; row < kParameters; ++row) {
    fit.parameters[row] = p[row];
    for (int column = 0; column <= row; ++column) fit.covariance[packed(row, column)] = covariance[row][column];
  }
  return fit;
}

}  // namespace sagitta::testing
