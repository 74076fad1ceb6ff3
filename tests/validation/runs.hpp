// Runs of simulated events whose true detector may differ from the one that the finder is told.
#pragma once

#include <cmath>
#include <functional>

#include "simulation/particle_transport.hpp"
#include "tests/support/samples.hpp"
#include "tracking/backends/cpu/cpu_device.hpp"
#include "validation/checks/settings_check.hpp"

namespace sagitta::testing {

using Events = std::vector<Hits>;

inline Events simulated(const Detector& detector, const simulation::SimulationConfig& config, int count = 4) {
  Events events;
  for (int seed = 1; seed <= count; ++seed) events.push_back(simulation::simulate(detector, config, seed).hits);
  return events;
}

/// `change` may move a hit, and returns whether it stays.
inline Events changed(const Events& events, const std::function<bool(Triple&)>& change) {
  Events result;
  for (const Hits& event : events) {
    Hits& hits = result.emplace_back();
    for (std::size_t hit = 0; hit < event.size(); ++hit) {
      if (Triple at{event.x[hit], event.y[hit], event.z[hit]}; change(at)) hits.add(event.id[hit], at[0], at[1], at[2]);
    }
  }
  return result;
}

inline float radius_of(const Triple& at) { return std::hypot(at[0], at[1]); }

inline Detector with_field(Detector detector, Field field) {
  detector.field = std::move(field);
  return detector;
}

/// The first complaint of a check that is asked after each event, as the library asks it; empty for none.
inline std::string complaint(const Detector& detector, const Events& events, const Search& search = {}) {
  const auto plan = plan_for(detector, search);
  cpu::CpuDevice device;
  checks::SettingsCheck check(detector, search, std::make_unique<cpu::CpuDevice>());
  for (const Hits& hits : events) {
    check.add(hits.columns(), device.reconstruct(plan, hits.columns()));
    if (const auto contradiction = check.judge()) return contradiction->message();
  }
  return "";
}

}  // namespace sagitta::testing
