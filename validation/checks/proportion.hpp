#pragma once

namespace sagitta::checks {

/// In how many of some cases something holds.
struct Proportion {
  int cases = 0;
  int holds = 0;

  void add(bool does_hold) { ++cases, holds += does_hold ? 1 : 0; }
  Proportion& operator+=(const Proportion& other) {
    cases += other.cases, holds += other.holds;
    return *this;
  }
  [[nodiscard]] double value() const { return cases > 0 ? static_cast<double>(holds) / cases : 0; }

  /// Whether it is above the limit by three binomial errors. Each limit is itself far above what right settings give,
  /// so that a verdict needs both a large effect and enough cases, however often it is asked for.
  [[nodiscard]] bool exceeds(double limit) const {
    constexpr int kFewestCases = 20;
    constexpr double kSigmas = 3;
    const double excess = holds - limit * cases;
    return cases >= kFewestCases && excess > 0 && excess * excess > kSigmas * kSigmas * limit * (1 - limit) * cases;
  }
};

}  // namespace sagitta::checks
