// A particle's way through a detector, in double precision and apart from the finder's maths, which it checks.
#pragma once

#include <functional>
#include <random>

#include "common/detector/detector.hpp"
#include "simulation/module_rows.hpp"
#include "validation/truth.hpp"

namespace sagitta::simulation {

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  double flat(double low, double high) { return std::uniform_real_distribution(low, high)(engine_); }
  double gauss(double sigma) { return sigma * normal_(engine_); }
  bool chance(double probability) { return flat(0, 1) < probability; }
  std::mt19937_64& engine() { return engine_; }

 private:
  std::mt19937_64 engine_;
  std::normal_distribution<double> normal_;
};

/// Where a particle passes through a live sensor.
struct SensorCrossing {
  int layer;
  const Module* module;  ///< null on an ideal layer
  Vector3 at;
  Vector3 heading;  ///< a unit vector
  double time;      ///< ns
};

/// Calls `on_hit` for each that the particle makes before it leaves or turns back.
void transport(const Detector& detector, const ModuleRows& modules, const Particle& particle, Random& random,
               const std::function<void(const SensorCrossing&)>& on_hit);

}  // namespace sagitta::simulation
