#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "tests/support/samples.hpp"
#include "tests/tracking/pipeline/reference_fit.hpp"
#include "tracking/backends/cpu/cpu_device.hpp"

namespace sagitta::testing {
namespace {

struct Fitted {
  std::array<double, kParameters> truth;
  Track track;
  std::vector<ReferenceHit> hits;  ///< empty unless the track has exactly the particle's, one in each layer

  [[nodiscard]] double sigma(int parameter) const { return std::sqrt(track.covariance[packed(parameter, parameter)]); }
  [[nodiscard]] double error(int parameter) const {
    const double difference = track.parameters[parameter] - truth[parameter];
    return parameter == kPhi ? std::remainder(difference, 2 * std::numbers::pi) : difference;
  }
};

std::vector<Fitted> fit_sample(const Detector& detector, const simulation::SimulationConfig& config) {
  const auto event = simulation::simulate(detector, config, 21);
  const Reconstruction found = cpu::CpuDevice().reconstruct(plan_for(detector), event.hits.columns());
  std::vector<std::vector<int>> hits_of(found.tracks.size());
  found.for_each_hit([&](int hit, int track) { hits_of[track].push_back(hit); });
  std::vector<Fitted> all;
  for (const auto& [id, track_id] :
       validation::Score().add(event.truth, validation::assignments_of(event.hits, found))) {
    const auto& [unused, v, p, charge, time] = event.truth.particles[id - 1];
    const double pt = std::hypot(p[0], p[1]);
    Fitted fitted{{(v[1] * p[0] - v[0] * p[1]) / pt, std::atan2(p[1], p[0]), charge / pt,
                   v[2] - (v[0] * p[0] + v[1] * p[1]) * p[2] / (pt * pt), std::asinh(p[2] / pt)},
                  found.tracks[track_id - 1],
                  {}};
    if (!detector.layers.front().is_live()) fitted.hits.push_back({0, false, {}});
    bool is_plain = std::ranges::count(event.truth.hits, id, &TrueHit::particle) == fitted.track.hit_count;
    for (const int hit : hits_of[track_id - 1]) {
      const auto layer = static_cast<int>(event.truth.hits[hit].layer - 1);
      is_plain = is_plain && event.truth.hits[hit].particle == id &&
                 (fitted.hits.empty() || fitted.hits.back().layer != layer);
      fitted.hits.push_back({layer, true, {event.hits.x[hit], event.hits.y[hit], event.hits.z[hit]}});
    }
    if (!is_plain) fitted.hits.clear();
    all.push_back(fitted);
  }
  return all;
}

template <class Value>
double rms(const std::vector<Fitted>& tracks, Value value) {
  double sum = 0;
  for (const Fitted& fitted : tracks) sum += std::pow(value(fitted), 2);
  return std::sqrt(sum / static_cast<double>(tracks.size()));
}

TEST(Fit, AgreesWithAGlobalFitInDoublePrecision) {
  for (const auto& [name, max_eta] : {std::pair("toy", 1.5), {"trackml", 2.5}}) {
    SCOPED_TRACE(name);
    const Detector detector = detector_named(name);
    auto tracks = fit_sample(detector, {.tracks = 300, .max_eta = max_eta});
    std::erase_if(tracks, [](const Fitted& fitted) { return fitted.hits.empty(); });
    ASSERT_GE(tracks.size(), 40);
    tracks.resize(40);
    double chi2_gap = 0;
    std::array<double, kCovarianceSize> covariance_gap{};
    std::array<double, kParameters> gap2{};
    for (Fitted& fitted : tracks) {
      const ReferenceFit reference = reference_fit(detector, fitted.hits, fitted.truth);
      fitted.truth = reference.parameters;
      chi2_gap += std::abs(fitted.track.chi2 - reference.chi2) / 40;
      for (int row = 0; row < kParameters; ++row) {
        gap2[row] += std::pow(fitted.error(row) / fitted.sigma(row), 2) / 40;
        for (int column = 0; column <= row; ++column) {
          const int at = packed(row, column);
          covariance_gap[at] += std::abs(fitted.track.covariance[at] - reference.covariance[at]) /
                                (fitted.sigma(row) * fitted.sigma(column)) / 40;
        }
      }
    }
    for (const double gap : gap2) EXPECT_LT(std::sqrt(gap), 0.1) << "standard deviations";
    for (int at = 0; at < kCovarianceSize; ++at) EXPECT_LT(covariance_gap[at], 0.03) << "element " << at;
    EXPECT_LT(chi2_gap, 0.5);
  }
}

TEST(Fit, PullsHaveUnitWidthAndChi2MatchesItsDegreesOfFreedom) {
  for (const auto& [name, max_eta] : {std::pair("toy", 1.5), {"trackml", 3.0}, {"odd", 3.0}}) {
    const auto tracks = fit_sample(detector_named(name), {.tracks = 1000, .max_eta = max_eta});
    for (int parameter = 0; parameter < kParameters; ++parameter) {
      EXPECT_NEAR(rms(tracks, [&](const Fitted& fitted) { return fitted.error(parameter) / fitted.sigma(parameter); }),
                  1, 0.1)
          << name << parameter;
    }
    EXPECT_NEAR(
        rms(tracks,
            [](const Fitted& fitted) { return std::sqrt(fitted.track.chi2 / static_cast<float>(fitted.track.ndf)); }),
        1, 0.06)
        << name;
  }
}

TEST(Fit, ReachesTheAnalyticLimitAtAHundredGev) {
  const auto tracks = fit_sample(detector_named("toy"), {.tracks = 4000, .fixed_pt = 100});
  EXPECT_NEAR(100 * rms(tracks, [](const Fitted& fitted) { return fitted.error(kQOverPt); }), 0.267, 0.05 * 0.267);
}

TEST(Fit, LeavesOutAnOutlier) {
  const Detector toy = detector_named("toy");
  auto event = simulation::simulate_particles(toy, {simulation::make_particle(0.5, 1, 0.2)}, 1);
  const auto moved = std::ranges::find(event.truth.hits, 5, &TrueHit::layer) - event.truth.hits.begin();
  event.hits.z[moved] += 4;
  const Reconstruction found = cpu::CpuDevice().reconstruct(plan_for(toy), event.hits.columns());
  ASSERT_EQ(found.tracks.size(), 1);
  EXPECT_EQ(found.tracks[0].hit_count, 9);
  EXPECT_EQ(std::ranges::count(found.track_hits, moved), 0);
}

}  // namespace
}  // namespace sagitta::testing
