// A global least-squares fit in double precision that shares nothing with the Kalman filter: Runge-Kutta steps
// through the field, numerical derivatives, and two kink angles for each layer as free parameters.
#pragma once

#include <array>
#include <vector>

#include "common/detector/detector.hpp"
#include "validation/truth.hpp"

namespace sagitta::testing {

struct ReferenceHit {
  int layer;
  bool is_measured;  ///< else only material, at the layer's own position
  Vector3 at;
};

struct ReferenceFit {
  std::array<double, kParameters> parameters;
  std::array<double, kCovarianceSize> covariance;
  double chi2;
};

/// The hits go from the inside out.
ReferenceFit reference_fit(const Detector& detector, const std::vector<ReferenceHit>& hits,
                           std::array<double, kParameters> start);

}  // namespace sagitta::testing
