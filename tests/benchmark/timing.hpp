#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>

namespace sagitta::testing {

/// The fastest of the calls that fit into so many ms, and of at least one.
template <class Work>
double fastest_ms(double budget, Work work) {
  double best = INFINITY;
  do {
    const auto start = std::chrono::steady_clock::now();
    work();
    const double took = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    best = std::min(best, took);
    budget -= took;
  } while (budget > 0);
  return best;
}

}  // namespace sagitta::testing
