#pragma once

#include "analysis/flight.hpp"
#include "analysis/simulate.hpp"

namespace sagitta::analysis {

/// Flies the particles through the detector, and makes its hits: smeared, thinned, with noise and with ghosts.
SimulatedEvent read_out(const Detector& detector, std::vector<Particle> particles, const SimulationConfig& config,
                        Random& random);

}  // namespace sagitta::analysis
