// Simulated events for tests, the GPU check and the benchmark.
#pragma once

#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "common/detector/hit_binder.hpp"
#include "simulation/simulate.hpp"
#include "tracking/backends/device.hpp"
#include "validation/score.hpp"

namespace sagitta::testing {

/// A built-in one, or one of module_detectors.hpp.
Detector detector_named(std::string_view name);
std::shared_ptr<const tracking::Plan> plan_for(const Detector& detector, const Search& search = {});

/// Bit for bit, NaNs too.
bool identical(const Reconstruction& a, const Reconstruction& b);
bool identical(const Outcome& a, const Outcome& b);

/// The share of toy events of 2000 prompt tracks and so many displaced jets that the default menu's first line accepts.
validation::Ratio displaced_vertex_acceptance(int jets, int events);
/// The masses of the two-track vertices of events with K0S decays, sorted.
std::vector<float> kaon_masses(std::string_view detector, int events);

struct Sample {
  std::string name;
  std::string detector;
  simulation::SimulationConfig config;
  Search search;

  /// With this share of the tracks.
  [[nodiscard]] SimulatedEvent simulate(std::uint64_t seed, double scale = 1) const;
  /// The same as a device gets it: its cells if it has them, or else its hits with their modules.
  [[nodiscard]] SharedHits bound(std::uint64_t seed, double scale = 1) const;
};

inline std::ostream& operator<<(std::ostream& stream, const Sample& sample) { return stream << sample.name; }

/// Each kind of pass on each built-in detector, at the usual size.
const std::vector<Sample>& standard_samples();
/// Those, and then samples with modules, strips, cells and times.
const std::vector<Sample>& all_samples();

}  // namespace sagitta::testing
