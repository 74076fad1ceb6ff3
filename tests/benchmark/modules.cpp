#include <fmt/core.h>

#include "tests/benchmark/sections.hpp"
#include "tests/benchmark/timing.hpp"
#include "tests/support/samples.hpp"
#include "tracking/backends/cpu/cpu_device.hpp"

namespace sagitta::testing {
namespace {

void print_with_modules(const Sample& sample, double scale) {
  const auto plan = plan_for(detector_named(sample.detector), sample.search);
  const std::array events{sample.bound(1, scale), sample.bound(2, scale)};
  cpu::CpuDevice device;
  const Reconstruction found = device.reconstruct(plan, events[0]);
  const double ms = fastest_ms(1000, [&] {
    for (const SharedHits& event : events) device.reconstruct(plan, event);
  });
  fmt::print("{:<14}{:>10}{:>10.3f}{:>8}", sample.name, events[0].size(), ms / events.size(), found.tracks.size());
  if (!sample.config.with_cells) {
    const SimulatedEvent event = sample.simulate(1, scale);
    validation::Score score({.max_eta = 9, .min_layers = 4});
    score.add(event.truth, validation::assignments_of(event.hits, found));
    fmt::print("{:>11.2f}%{:>7.2f}%", 100 * score.efficiency.value(), 100 * score.fakes.value());
  }
  fmt::print("\n");
}

}  // namespace

void time_modules() {
  fmt::print("\nDetectors with modules\n{:<14}{:>10}{:>10}{:>8}{:>12}{:>8}\n", "sample", "hits", "ms", "tracks",
             "efficiency", "fakes");
  for (const Sample& sample : std::span(all_samples()).subspan(standard_samples().size())) {
    for (const double scale : {1, 10}) print_with_modules(sample, scale);
  }
}

}  // namespace sagitta::testing
