#pragma once

#include <cstdint>

namespace sagitta {

/// The order of a track's parameters and of the rows of its covariance.
enum Parameter : std::uint8_t { kD0, kPhi, kQOverPt, kZ0, kEta, kParameters };

inline constexpr int kCovarianceSize = kParameters * (kParameters + 1) / 2;

/// Where an element of a symmetric matrix lies when the lower triangle is stored row by row.
constexpr int packed(int row, int column) {
  return row >= column ? row * (row + 1) / 2 + column : column * (column + 1) / 2 + row;
}

/// A fitted track at its closest approach to the z axis, the point (-d0 sin phi, d0 cos phi, z0).
/// A parameter that the detector does not measure is NaN, and so is its part of the covariance.
struct Track {
  float parameters[kParameters];
  float covariance[kCovarianceSize];
  float chi2;
  std::int32_t ndf;
  std::int32_t hit_count;
  std::int32_t vertex;     ///< counted from 1; 0 for none
  float time, sigma_time;  ///< ns; NaN if none of its hits has a time
};

}  // namespace sagitta
