#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <unordered_set>
#include <vector>

#include "common/event/event.hpp"

namespace sagitta {

using Vector3 = std::array<double, 3>;

struct Particle {
  std::int64_t id = 0;
  Vector3 vertex{};
  Vector3 momentum{};
  int charge = 0;
  double time = 0;  ///< ns; only the simulation sets it
};

inline constexpr std::int64_t kNoise = 0;

struct TrueHit {
  std::int64_t hit_id = 0;
  std::int64_t particle = kNoise;
  std::int64_t layer = 0;  ///< any number that tells layers apart
  float weight = 0;        ///< in the TrackML score
};

/// A hit that is not listed is of an unknown particle.
struct Truth {
  std::vector<Particle> particles;
  std::vector<TrueHit> hits;
  std::unordered_set<std::int64_t> unsigned_ids;  ///< the particles whose id has wrapped from 2^63 or more

  [[nodiscard]] std::string id_text(std::int64_t particle) const {
    return unsigned_ids.contains(particle) ? std::to_string(static_cast<std::uint64_t>(particle))
                                           : std::to_string(particle);
  }
};

struct SimulatedEvent {
  Hits hits;
  Truth truth;  ///< lists the hits in the same order
  Hits cells;   ///< if they are asked for
};

}  // namespace sagitta
