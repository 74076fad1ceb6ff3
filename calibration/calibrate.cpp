// A hit's distance from the arc through its two neighbours has a variance that is a sum of known multiples of the
// three layers' variances and the material's. Each of those is scaled until the residuals that it dominates have a
// median pull of one; medians shrug off wrong hits.
#include "calibration/calibrate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "common/detector/material.hpp"
#include "common/event/units.hpp"
#include "validation/checks/track_path.hpp"

namespace sagitta::calibration {
namespace {

constexpr float kNominalMaterial = 0.02F;
constexpr float kMostMaterial = 0.2F;

struct Residual {
  double value;
  double known_variance;
  std::vector<std::pair<int, double>> terms;  ///< an unknown, and its factor in the variance
  double fitted_variance = 0;                 ///< of the sagitta that the track's fit predicts

  [[nodiscard]] double variance(const std::vector<double>& unknowns) const {
    double sum = known_variance + 1e-12;
    for (const auto& [unknown, factor] : terms) sum += factor * unknowns[unknown];
    return sum;
  }
};

struct PlacedHit {
  double x, y, z;
  int layer;
};

/// Discs of one ring share their sensors, and so their resolution.
int kind_of(const Detector& detector, int layer) {
  const Layer& own = detector.layers[layer];
  const auto alike = [&](const Layer& other) {
    return other.is_disc() && other.low == own.low && other.high == own.high;
  };
  return own.is_disc() ? static_cast<int>(std::ranges::find_if(detector.layers, alike) - detector.layers.begin())
                       : layer;
}

constexpr int kMaterial = 0;
constexpr int across(int kind) { return 1 + 2 * kind; }
constexpr int along(int kind) { return 2 + 2 * kind; }

void add_residuals(const Detector& detector, const Track& track, float assumed_pt, std::span<const PlacedHit, 3> hits,
                   std::vector<Residual>& residuals) {
  const auto& [a, b, c] = std::tie(hits[0], hits[1], hits[2]);
  const double q_over_pt = detector.field.is_zero() ? 1 / assumed_pt : track.parameters[kQOverPt];
  const double bend = -double{kCurvaturePerTesla} *
                      detector.field.at(static_cast<float>(std::hypot(b.x, b.y)), static_cast<float>(b.z)).bz;
  const double curvature = bend * q_over_pt;
  const double slope = detector.measures_z ? std::sinh(track.parameters[kEta]) : 0;
  const double inner = std::hypot(b.x - a.x, b.y - a.y);
  const double outer = std::hypot(c.x - b.x, c.y - b.y);
  if (inner < 1 || outer < 1) return;
  const auto arc = [&](double chord) { return chord * (1 + std::pow(curvature * chord, 2) / 24); };
  const double share = arc(inner) / (arc(inner) + arc(outer));
  const double secant = std::hypot(1.0, slope);
  // The sine of the angle between the track and the radius, squared.
  const auto sine2_at = [&](const PlacedHit& hit) {
    return std::min(std::pow(curvature * std::hypot(hit.x, hit.y) / 2, 2), 0.8);
  };
  const double path =
      secant / (detector.layers[b.layer].is_disc() ? std::max(std::abs(slope), 0.1) : std::sqrt(1 - sine2_at(b)));
  const double per_beta2 = 1 + std::pow(kPionMass * q_over_pt / secant, 2);
  const double kink = scattering_power(static_cast<float>(kNominalMaterial * path), static_cast<float>(per_beta2)) *
                      std::pow(q_over_pt * share * outer, 2);
  const double sagitta = inner * outer / 2;
  const double var_curvature =
      detector.field.is_zero() ? 0 : bend * bend * track.covariance[packed(kQOverPt, kQOverPt)];
  Residual side{
      ((c.x - a.x) * (b.y - a.y) - (c.y - a.y) * (b.x - a.x)) / std::hypot(c.x - a.x, c.y - a.y) + curvature * sagitta,
      0,
      {{kMaterial, kink}},
      var_curvature * sagitta * sagitta};
  Residual height{b.z - std::lerp(a.z, c.z, share), 0, {{kMaterial, kink * secant * secant}}};
  const std::array weights{1 - share, 1.0, share};
  for (std::size_t i = 0; i < hits.size(); ++i) {
    const Layer& layer = detector.layers[hits[i].layer];
    const int kind = kind_of(detector, hits[i].layer);
    const double weight = weights[i] * weights[i];
    const double sine2 = sine2_at(hits[i]);
    side.terms.emplace_back(across(kind), weight * (1 - sine2));
    height.terms.emplace_back(along(kind), weight * (layer.is_disc() ? slope * slope * (1 - sine2) : 1));
    if (layer.is_disc()) side.terms.emplace_back(along(kind), weight * sine2);
    if (!layer.is_disc()) side.known_variance += weight * sine2 * layer.sigma_r * layer.sigma_r;
    if (!layer.is_disc()) height.known_variance += weight * slope * slope * layer.sigma_r * layer.sigma_r;
  }
  residuals.push_back(side);
  if (detector.measures_z) residuals.push_back(height);
}

/// The curvature was fitted to the same hits, which shrinks the residuals; on a short track by half and more.
void undo_shrinking(std::vector<Residual>& residuals, const std::vector<double>& variances) {
  constexpr double kLeastLeft = 0.25;
  for (Residual& residual : residuals)
    residual.value /= std::sqrt(std::max(1 - residual.fitted_variance / residual.variance(variances), kLeastLeft));
}

/// The material that scatters so many times as much as the nominal, which Highland's logarithm makes not quite linear.
float material_of(double variance) {
  constexpr double kLeastVariance = 1e-4;
  const auto times = static_cast<float>(std::max(variance, kLeastVariance));
  const float linear = times * kNominalMaterial;
  return std::min(linear * times * scattering_power(kNominalMaterial) / scattering_power(linear), kMostMaterial);
}

void rescale(std::vector<double>& variances, const std::vector<Residual>& residuals) {
  constexpr double kMedianPull2 = 0.455;
  constexpr double kLeastWeight = 3;  // residuals' worth, or the unknown is not measured
  std::vector<std::vector<std::pair<double, double>>> pulls(variances.size());
  for (const Residual& residual : residuals) {
    const double variance = residual.variance(variances);
    for (const auto& [unknown, factor] : residual.terms) {
      pulls[unknown].emplace_back(residual.value * residual.value / variance,
                                  std::pow(factor * variances[unknown] / variance, 2));
    }
  }
  for (std::size_t unknown = 0; unknown < variances.size(); ++unknown) {
    std::ranges::sort(pulls[unknown]);
    double left = 0;
    for (const auto& [pull2, weight] : pulls[unknown]) left += weight / 2;
    if (2 * left < kLeastWeight) continue;
    const auto median =
        std::ranges::find_if(pulls[unknown], [&](const auto& pull) { return (left -= pull.second) <= 0; });
    variances[unknown] *= std::clamp(median->first / kMedianPull2, 0.25, 4.0);
  }
}

bool has_no_hole(const Detector& detector, const std::vector<checks::Crossing>& path) {
  return !path.empty() && std::ranges::none_of(path, [&](const checks::Crossing& crossing) {
    return crossing.kind == checks::Crossing::Kind::kHole && detector.layers[crossing.layer].is_live();
  });
}

float median_of(std::vector<float> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// d0 = y cos(phi) - x sin(phi) for a beam at (x, y).
void measure_beam(Detector& detector, const std::vector<const Track*>& tracks) {
  constexpr float kUsualLength = 55;  // mm; a few events cannot show that it is shorter
  BeamSpot& beam = detector.beam;
  for (int iteration = 0; iteration < 20; ++iteration) {
    std::vector<float> x_moves;
    std::vector<float> y_moves;
    for (const Track* track : tracks) {
      const float sine = std::sin(track->parameters[kPhi]);
      const float cosine = std::cos(track->parameters[kPhi]);
      const float miss = track->parameters[kD0] - (beam.y * cosine - beam.x * sine);
      x_moves.push_back(-miss * sine);
      y_moves.push_back(miss * cosine);
    }
    beam.x += median_of(x_moves);
    beam.y += median_of(y_moves);
  }
  beam.sigma_xy = 0.05F;
  if (!detector.measures_z) return;
  std::vector<float> reach(tracks.size());
  std::ranges::transform(tracks, reach.begin(),
                         [&](const Track* track) { return std::abs(track->parameters[kZ0] - beam.z); });
  std::ranges::sort(reach);
  beam.sigma_z = std::max(kUsualLength, reach[reach.size() * 98 / 100] / 3);
}

/// Calls `visit(track, its first hit on each layer)` for the tracks that are not by chance, and returns them. None if
/// they are too few to measure from.
template <class Visit>
std::vector<const Track*> sure_tracks(const Detector& detector, std::span<const Hits> events,
                                      std::span<const Reconstruction> found, Visit visit) {
  std::vector<const Track*> tracks;
  const LayerIndex index(detector.layers);
  for (std::size_t event = 0; event < events.size(); ++event) {
    const Hits& hits = events[event];
    checks::for_some_tracks(found[event], SIZE_MAX, [&](const Track& track, std::span<const std::int32_t> own) {
      std::vector<PlacedHit> path;
      for (const std::int32_t hit : own) {
        const int layer = index.layer_at({std::hypot(hits.x[hit], hits.y[hit]), hits.z[hit]});
        if (layer != LayerIndex::kNone && (path.empty() || path.back().layer != layer))
          path.push_back({hits.x[hit], hits.y[hit], hits.z[hit], layer});
      }
      // Short tracks are often chance, but where a detector has few layers those without a hole are all there is.
      constexpr std::size_t kSureLayers = 6;
      if (path.size() < kSureLayers &&
          !has_no_hole(detector, checks::path_of(detector, index, hits.columns(), own, true)))
        return;
      tracks.push_back(&track);
      visit(track, path);
    });
  }
  constexpr std::size_t kFewestTracks = 20;
  if (tracks.size() < kFewestTracks) tracks.clear();
  return tracks;
}

}  // namespace

std::size_t calibrate_beam(Detector& detector, std::span<const Hits> events, std::span<const Reconstruction> found) {
  const auto tracks =
      sure_tracks(detector, events, found, [](const Track& /*track*/, std::span<const PlacedHit> /*path*/) {});
  if (!tracks.empty()) measure_beam(detector, tracks);
  return tracks.size();
}

std::size_t calibrate(Detector& detector, std::span<const Hits> events, std::span<const Reconstruction> found,
                      float assumed_pt) {
  std::vector<Residual> residuals;
  const auto tracks = sure_tracks(detector, events, found, [&](const Track& track, std::span<const PlacedHit> path) {
    for (std::size_t first = 0; first + 3 <= path.size(); ++first)
      add_residuals(detector, track, assumed_pt, path.subspan(first).first<3>(), residuals);
  });
  if (tracks.empty()) return 0;

  std::vector<double> variances{scattering_power(detector.layers.front().material) /
                                scattering_power(kNominalMaterial)};
  for (const Layer& layer : detector.layers)
    variances.insert(variances.end(), {std::pow(layer.sigma_rphi, 2), std::pow(layer.sigma_along(), 2)});
  undo_shrinking(residuals, variances);
  for (int iteration = 0; iteration < 12; ++iteration) rescale(variances, residuals);
  constexpr float kFinest = 0.01F;  // mm
  for (int number = 0; number < std::ssize(detector.layers); ++number) {
    Layer& layer = detector.layers[number];
    const auto sigma = [&](int unknown) {
      return std::max(static_cast<float>(std::sqrt(variances[unknown])), kFinest);
    };
    layer.sigma_rphi = sigma(across(kind_of(detector, number)));
    (layer.is_disc() ? layer.sigma_r : layer.sigma_z) = sigma(along(kind_of(detector, number)));
    layer.material = material_of(variances[kMaterial]);
  }
  measure_beam(detector, tracks);
  return tracks.size();
}

}  // namespace sagitta::calibration
