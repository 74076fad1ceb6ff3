#pragma once

#include <array>
#include <cstdint>

namespace sagitta {

/// A point that tracks come from. What is not measured, or not meant for its kind, is NaN.
struct Vertex {
  enum class Kind : std::int32_t { kPrimary, kDisplaced };

  Kind kind;
  std::int32_t tracks;
  std::int32_t ndf;
  std::int32_t in_material;  ///< 1 if it may be an interaction in a layer rather than a decay
  std::array<float, 3> position;
  std::array<float, 6> covariance;  ///< the lower triangle, row by row
  float chi2;
  float pt;            ///< of the sum of its tracks
  float sum_pt2;       ///< how hard a collision is
  float mass;          ///< if its tracks are pions
  float lambda_mass;   ///< of two tracks, if the faster is a proton
  float flight;        ///< the distance from the beam, across it, or from a target
  float significance;  ///< that distance over its error
};

}  // namespace sagitta
