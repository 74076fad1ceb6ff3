// What a module makes of a particle's crossing.
#pragma once

#include "simulation/particle_transport.hpp"

namespace sagitta::simulation {

/// Smeared along the module's axes. A strip's hit lies at its middle.
Vector3 smeared_on_module(const Sensor& sensor, const SensorCrossing& crossing, Random& random);

/// Somewhere on the same module.
Vector3 anywhere_on_module(const Sensor& sensor, const Module& module, Random& random);

/// Adds the cells that the particle passes on its way through the sensor, each with its path there as the value.
void add_cells(const Sensor& sensor, const SensorCrossing& crossing, Hits& cells);

}  // namespace sagitta::simulation
