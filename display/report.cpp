#include "display/report.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numbers>

namespace sagitta::display {
namespace {

using Json = nlohmann::json;

/// Within this many mm of the z axis a straight line carries the truth to its closest approach.
constexpr double kPromptRadius = 1;
constexpr double kOneSigma = 0.6827;
constexpr std::size_t kFewestForAWidth = 10;
constexpr int kPullBins = 40;
constexpr double kLargestPull = 5;

std::array<double, kParameters> true_parameters(const Particle& particle) {
  const auto [x, y, z] = particle.vertex;
  const auto [px, py, pz] = particle.momentum;
  const double pt = std::hypot(px, py);
  return {(y * px - x * py) / pt, std::atan2(py, px), particle.charge != 0 ? particle.charge / pt : NAN,
          z - (x * px + y * py) * pz / (pt * pt), std::asinh(pz / pt)};
}

Json json_of(const validation::Ratio& ratio) { return {{"part", ratio.part}, {"whole", ratio.whole}}; }

Json json_of(const validation::EfficiencyTable& table) {
  Json made{{"edges", table.edges}};
  for (const validation::Ratio& bin : table.bins) made["bins"].push_back(json_of(bin));
  return made;
}

/// The size that 68% stay under, which wrong hits' long tails leave alone.
Json widths_json(const std::vector<double>& edges, std::vector<std::vector<float>> sizes) {
  Json made{{"edges", edges}};
  for (std::vector<float>& bin : sizes) {
    const auto width = bin.begin() + static_cast<std::ptrdiff_t>(kOneSigma * static_cast<double>(bin.size()));
    std::ranges::nth_element(bin, width);
    made["bins"].push_back(bin.size() < kFewestForAWidth ? Json() : Json{{"width", *width}, {"tracks", bin.size()}});
  }
  return made;
}

Json pulls_json(const std::vector<double>& pulls) {
  std::vector<std::size_t> counts(kPullBins);
  double inside = 0;
  double sum = 0;
  double squares = 0;
  for (const double pull : pulls) {
    if (!(std::abs(pull) < kLargestPull)) continue;
    ++counts[std::min(static_cast<int>((pull / kLargestPull + 1) / 2 * kPullBins), kPullBins - 1)];
    ++inside, sum += pull, squares += pull * pull;
  }
  return {{"largest", kLargestPull},
          {"counts", counts},
          {"tracks", pulls.size()},
          {"mean", sum / inside},
          {"width", std::sqrt(squares / inside - sum * sum / (inside * inside))}};
}

}  // namespace

Report::Report(const validation::Score& score)
    : score_(score),
      fakes_by_pt_{score.by_pt.quantity, score.by_pt.edges},
      fakes_by_eta_{score.by_eta.quantity, score.by_eta.edges} {}

void Report::add(const validation::Judgement& judgement, const Result& result) {
  for (const auto& [id, verdict] : judgement.tracks) {
    const auto track = result.tracks.find(id);
    if (verdict.kind == validation::Verdict::Kind::kUnjudged || track == result.tracks.end()) continue;
    const bool is_fake = verdict.kind == validation::Verdict::Kind::kFake;
    const auto& fit = track->second.parameters;
    if (!std::isnan(fit[kQOverPt])) fakes_by_pt_.add(1 / std::abs(fit[kQOverPt]), is_fake);
    if (!std::isnan(fit[kEta])) fakes_by_eta_.add(std::abs(fit[kEta]), is_fake);
  }
  for (const Particle* particle : judgement.counted) {
    const auto match = judgement.track_of.find(particle->id);
    if (match == judgement.track_of.end() || !result.tracks.contains(match->second) ||
        std::hypot(particle->vertex[0], particle->vertex[1]) > kPromptRadius)
      continue;
    const Track& track = result.tracks.at(match->second);
    const auto truth = true_parameters(*particle);
    Fitted& fitted = fitted_.emplace_back(static_cast<float>(std::hypot(particle->momentum[0], particle->momentum[1])),
                                          static_cast<float>(std::abs(truth[kEta])));
    for (int parameter = 0; parameter < kParameters; ++parameter) {
      const double residual = track.parameters[parameter] - truth[parameter];
      fitted.residuals[parameter] =
          static_cast<float>(parameter == kPhi ? std::remainder(residual, 2 * std::numbers::pi) : residual);
      fitted.sigmas[parameter] = sigma_of(track, parameter);
    }
  }
}

std::string Report::json(const std::string& title) const {
  const validation::ScoreCuts& cuts = score_.cuts();
  Json all{{"title", title},
           {"events", score_.events},
           {"cuts",
            {{"min_pt", cuts.min_pt},
             {"max_eta", cuts.max_eta},
             {"min_layers", cuts.min_layers},
             {"min_radius", cuts.min_radius},
             {"max_radius", cuts.max_radius}}},
           {"efficiency", json_of(score_.efficiency)},
           {"fakes", json_of(score_.fakes)},
           {"duplicates", json_of(score_.duplicates)},
           {"efficiency_by",
            {{"pt", json_of(score_.by_pt)}, {"eta", json_of(score_.by_eta)}, {"radius", json_of(score_.by_radius)}}},
           {"fakes_by", {{"pt", json_of(fakes_by_pt_)}, {"eta", json_of(fakes_by_eta_)}}},
           {"parameters", Json::object()}};
  for (int parameter = 0; parameter < kParameters; ++parameter) {
    std::vector<std::vector<float>> by_pt(score_.by_pt.bins.size());
    std::vector<std::vector<float>> by_eta(score_.by_eta.bins.size());
    std::vector<double> pulls;
    for (const auto& [pt, eta, residuals, sigmas] : fitted_) {
      if (std::isnan(residuals[parameter])) continue;
      const float size = std::abs(residuals[parameter]) * (parameter == kQOverPt ? pt : 1);  // of pT, relative
      by_pt[score_.by_pt.bin_of(pt)].push_back(size);
      by_eta[score_.by_eta.bin_of(eta)].push_back(size);
      pulls.push_back(residuals[parameter] / sigmas[parameter]);
    }
    if (pulls.empty()) continue;
    all["parameters"][kParameterNames[parameter]] = {{"pt", widths_json(score_.by_pt.edges, std::move(by_pt))},
                                                     {"eta", widths_json(score_.by_eta.edges, std::move(by_eta))},
                                                     {"pulls", pulls_json(pulls)}};
  }
  return all.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace sagitta::display
