#include <fmt/core.h>

#include "tests/benchmark/sections.hpp"
#include "tests/support/samples.hpp"

namespace sagitta::testing {

void measure_trigger() {
  fmt::print("\nThe displaced-vertex line on toy events of 2000 prompt tracks\n");
  for (const int jets : {1, 0}) {
    const validation::Ratio accepted = displaced_vertex_acceptance(jets, 2000);
    fmt::print("with {} displaced jets: {} of {} accepted\n", jets, accepted.part, accepted.whole);
  }
  for (const char* detector : {"toy", "trackml", "odd"}) {
    const auto masses = kaon_masses(detector, 200);
    const auto at = [&](std::size_t percent) { return 1e3 * masses.at(masses.size() * percent / 100); };
    fmt::print("K0S in {}: {} vertices of 2000 decays, median {:.1f} MeV, width {:.1f} MeV\n", detector, masses.size(),
               at(50), (at(84) - at(16)) / 2);
  }
}

}  // namespace sagitta::testing
