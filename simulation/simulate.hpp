#pragma once

#include <cstdint>
#include <optional>

#include "common/detector/detector.hpp"
#include "validation/truth.hpp"

namespace sagitta::simulation {

struct SimulationConfig {
  int tracks = 500;               ///< from the beam line, flat in q/pT, eta and azimuth
  int collisions = 0;             ///< the points along the beam that they share; 0 gives each its own
  double min_pt = 1;              ///< GeV
  double fixed_pt = 0;            ///< GeV; if not 0, every prompt track has it
  std::optional<double> max_eta;  ///< else 1.5 with barrels, and all that planes cover
  double hit_efficiency = 1;
  double noise = 0;         ///< hits per real hit
  int displaced_jets = 0;   ///< six tracks each, from a vertex 10 to 200 mm out
  int lone_tracks = 0;      ///< lone tracks with |d0| up to 100 mm, made up to 300 mm out
  int k0s = 0;              ///< that decay to two charged pions
  int lambdas = 0;          ///< that decay to a proton and a pion
  bool with_cells = false;  ///< for a detector whose modules have channels
};

/// The same seed gives the same event. Particles scatter and lose energy in the layers' material, and leave a second
/// hit now and then where a layer has a thickness.
SimulatedEvent simulate(const Detector& detector, const SimulationConfig& config, std::uint64_t seed);

/// The hits of these particles alone, smeared.
SimulatedEvent simulate_particles(const Detector& detector, std::vector<Particle> particles, std::uint64_t seed);

Particle make_particle(double q_over_pt, double phi, double eta, Vector3 vertex = {});

}  // namespace sagitta::simulation
