#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "validation/assignments.hpp"
#include "validation/truth.hpp"

namespace sagitta::validation {

/// The particles that count for the efficiency.
struct ScoreCuts {
  double min_pt = 1;  ///< GeV
  double max_eta = 4;
  int min_layers = 7;
  double min_radius = 0;  ///< mm; of production
  double max_radius = 1;
};

struct Ratio {
  std::size_t part = 0;
  std::size_t whole = 0;

  void add(bool counts) { ++whole, part += counts ? 1 : 0; }
  [[nodiscard]] double value() const { return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole); }
};

/// The efficiency in bins of one quantity, with the cut on that quantity left off.
struct EfficiencyTable {
  std::string quantity;
  std::vector<double> edges;  ///< each bin's lower one; the last bin has no end
  std::vector<Ratio> bins = std::vector<Ratio>(edges.size());

  [[nodiscard]] std::size_t bin_of(double value) const;
  void add(double value, bool is_found) { bins[bin_of(value)].add(is_found); }
};

struct Verdict {
  enum class Kind : std::uint8_t { kFound, kDuplicate, kFake, kUnjudged };

  Kind kind;
  std::int64_t particle;  ///< that gives the track most hits
  std::size_t shared_hits;
};

/// What became of one event's tracks and particles.
struct Judgement {
  std::map<std::int64_t, Verdict> tracks;
  std::map<std::int64_t, std::int64_t> track_of;  ///< each particle that has one
  std::vector<const Particle*> counted;           ///< those of the truth that pass the cuts
};

/// A track matches a particle when more than half of its hits are the particle's, and it has more than half of the
/// particle's hits. Hits of unknown particles are left out, and a track left with fewer than three is not judged.
class Score {
 public:
  explicit Score(ScoreCuts cuts = {}) : cuts_(cuts) {}

  /// Adds an event to the score.
  Judgement judge(const Truth& truth, const std::vector<Assignment>& found);
  /// The same, returning only the track of each particle that has one.
  std::map<std::int64_t, std::int64_t> add(const Truth& truth, const std::vector<Assignment>& found) {
    return judge(truth, found).track_of;
  }

  [[nodiscard]] const ScoreCuts& cuts() const { return cuts_; }

  /// The challenge's score, if the truth has weights: the mean over events of the weight of rightly assigned hits.
  [[nodiscard]] std::optional<double> trackml_score() const;

  std::size_t events = 0;
  std::size_t unjudged = 0;
  Ratio efficiency, fakes, duplicates;
  Ratio hit_purity, hit_efficiency;  ///< over the hits of the matched particles that pass the cuts
  EfficiencyTable by_pt{"pT", {0, 0.3, 0.5, 1, 1.5, 2, 3, 5, 10, 30}};
  EfficiencyTable by_eta{"|eta|", {0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4}};
  EfficiencyTable by_radius{"radius", {0, 1, 5, 25, 50, 100, 150, 200, 250, 300}};

 private:
  ScoreCuts cuts_;
  std::vector<double> trackml_scores_;
};

}  // namespace sagitta::validation
