#include "tracking/vertexing/vertex_fit.hpp"

#include <algorithm>
#include <cmath>

#include "tracking/vertexing/config.hpp"

namespace sagitta::tracking {
namespace {

Symmetric3 inverse(const Symmetric3& m) {
  Symmetric3 cofactors{m[2] * m[5] - m[4] * m[4], m[3] * m[4] - m[1] * m[5], m[0] * m[5] - m[3] * m[3],
                       m[1] * m[4] - m[2] * m[3], m[1] * m[3] - m[0] * m[4], m[0] * m[2] - m[1] * m[1]};
  const double determinant = m[0] * cofactors[0] + m[1] * cofactors[1] + m[3] * cofactors[3];
  for (double& element : cofactors) element /= determinant;
  return cofactors;
}

}  // namespace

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
  FittedVertex vertex{start, {}, 0};
  for (int iteration = 0; iteration < VertexingConfig::kMaxIterations; ++iteration) {
    Symmetric3 information{VertexingConfig::kPriorWeight, 0, VertexingConfig::kPriorWeight, 0, 0,
                           VertexingConfig::kPriorWeight};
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
    if (gain < VertexingConfig::kConvergedChi2 || iteration + 1 == VertexingConfig::kMaxIterations) break;
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) vertex.at[i] -= vertex.covariance[packed(i, j)] * pull[j];
    }
  }
  return vertex;
}

}  // namespace sagitta::tracking
