#pragma once

#include "simulation/particle_transport.hpp"
#include "simulation/simulate.hpp"

namespace sagitta::simulation {

/// Flies the particles through the detector, and makes its hits: smeared, thinned, with noise and with ghosts.
SimulatedEvent read_out(const Detector& detector, std::vector<Particle> particles, const SimulationConfig& config,
                        Random& random);

}  // namespace sagitta::simulation
