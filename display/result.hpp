#pragma once

#include <array>
#include <cmath>
#include <filesystem>
#include <map>
#include <string_view>
#include <vector>

#include "validation/score.hpp"

namespace sagitta::display {

inline constexpr std::array<const char*, kParameters> kParameterNames{"d0", "phi", "q_over_pt", "z0", "eta"};

inline float sigma_of(const Track& track, int parameter) {
  return std::sqrt(track.covariance[packed(parameter, parameter)]);
}

/// One event's result as its files give it. Of the covariances only a track's diagonal is there.
struct Result {
  std::vector<validation::Assignment> assignments;
  std::map<std::int64_t, Track> tracks;  ///< by id
  std::vector<Vertex> vertices;
};

Result result_of(const Hits& hits, const Reconstruction& found);
/// Only the assignment must exist, since another program may write no more. Throws EventError.
Result read_result(const std::filesystem::path& folder, std::string_view event);

}  // namespace sagitta::display
