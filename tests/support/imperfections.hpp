// Spoils simulated events as real detectors and files do.
#pragma once

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "common/detector/detector.hpp"
#include "simulation/particle_transport.hpp"

namespace sagitta::testing {

/// The hits for which `keep(layer, hit)` holds. Layers count from 0, in the order of the detector's file.
template <class Keep>
SimulatedEvent thinned(const SimulatedEvent& event, Keep keep) {
  SimulatedEvent left{{}, {event.truth.particles, {}}};
  for (std::size_t hit = 0; hit < event.hits.size(); ++hit) {
    if (!keep(static_cast<int>(event.truth.hits[hit].layer) - 1, hit)) continue;
    left.hits.add(event.hits.id[hit], event.hits.x[hit], event.hits.y[hit], event.hits.z[hit]);
    left.truth.hits.push_back(event.truth.hits[hit]);
  }
  return left;
}

/// Without the hits of these layers between azimuths of 0 and 2.
inline SimulatedEvent with_dead_sector(const SimulatedEvent& event, std::initializer_list<int> layers) {
  return thinned(event, [&](int layer, std::size_t hit) {
    return !std::ranges::contains(layers, layer) || std::abs(std::atan2(event.hits.y[hit], event.hits.x[hit]) - 1) > 1;
  });
}

inline void add_noise_hit(SimulatedEvent& event, double x, double y, double z) {
  const std::int64_t id = 1'000'000 + std::ssize(event.hits.id);
  event.hits.add(id, static_cast<float>(x), static_cast<float>(y), static_cast<float>(z));
  event.truth.hits.push_back({id, kNoise});
}

/// Spreads hits evenly over a part of a barrel, from an azimuth of 3 and about z = 0.
inline void add_noise(SimulatedEvent& event, const Layer& barrel, int hits, double turn, double length,
                      simulation::Random& random) {
  for (int hit = 0; hit < hits; ++hit) {
    const double phi = 3 + random.flat(0, turn);
    const double z = random.flat(-length / 2, length / 2);
    add_noise_hit(event, barrel.position * std::cos(phi), barrel.position * std::sin(phi), z);
  }
}

/// Lists one hit in so many a second time.
inline void repeat_hits(SimulatedEvent& event, std::size_t one_in) {
  const Hits given = event.hits;
  for (std::size_t hit = 0; hit < given.size(); hit += one_in)
    add_noise_hit(event, given.x[hit], given.y[hit], given.z[hit]);
}

}  // namespace sagitta::testing
