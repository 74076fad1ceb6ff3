#pragma once

#include <array>
#include <string>
#include <vector>

#include "display/result.hpp"

namespace sagitta::display {

/// Gathers what `score --report` plots beyond the score: fakes, residuals and pulls.
class Report {
 public:
  /// It takes its bins from the score, which must outlive it.
  explicit Report(const validation::Score& score);

  void add(const validation::Judgement& judgement, const Result& result);
  /// As web/report.js draws it.
  [[nodiscard]] std::string json(const std::string& title) const;

 private:
  /// A found particle from the beam line.
  struct Fitted {
    float pt, eta;                                     ///< true
    std::array<float, kParameters> residuals, sigmas;  ///< NaN where the track or the truth lacks the parameter
  };

  const validation::Score& score_;
  validation::EfficiencyTable fakes_by_pt_, fakes_by_eta_;
  std::vector<Fitted> fitted_;
};

}  // namespace sagitta::display
