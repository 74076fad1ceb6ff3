// A Kalman vertex fit in its information form, in double precision.
#pragma once

#include <array>
#include <vector>

#include "common/event/vertex.hpp"
#include "tracking/vertexing/trajectory.hpp"

namespace sagitta::tracking {

using Symmetric3 = std::array<double, 6>;

struct FittedVertex {
  Position at;
  Symmetric3 covariance;
  double chi2;

  /// Of so many tracks in space, with nothing of their momenta yet.
  [[nodiscard]] Vertex as(Vertex::Kind kind, int tracks) const;
  [[nodiscard]] double variance_along(const Position& direction) const;
  /// The chi2 of a track that is not in the fit.
  [[nodiscard]] double distance_of(const Trajectory& track) const;
};

FittedVertex fit_vertex(std::vector<Trajectory> tracks, Position start);

}  // namespace sagitta::tracking
