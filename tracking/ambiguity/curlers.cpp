// A soft particle that stays in the tracker comes back to the beam. Its way back looks like a track of the other charge
// that sets out in the opposite direction, a whole turn further along z; its next way out looks like itself there.
#include "tracking/ambiguity/curlers.hpp"

#include <algorithm>
#include <cmath>

#include "common/detector/field_checks.hpp"
#include "common/detector/material.hpp"
#include "common/event/square.hpp"
#include "common/event/units.hpp"
#include "tracking/ambiguity/config.hpp"
#include "tracking/config.hpp"
#include "tracking/following/config.hpp"

namespace sagitta::tracking {
namespace {

/// The logarithm of a Gaussian density, with the flatter tails of hard scattering.
float log_density(float distance, float variance) {
  const float chi2 = square(distance) / variance;
  return -std::min(chi2 / 2, chi2 * FollowingConfig::kTailPerChi2 + FollowingConfig::kTailOffset) -
         std::log(kTwoPi * variance) / 2;
}

/// A track's circle, and what a turn does to it.
struct Circle {
  int track;
  float radius;
  float centre_azimuth;  ///< about the beam
  float gap;             ///< between the beam and the circle; negative if the circle encloses it
  float slope, z0;
  float var_azimuth, var_gap, var_slope, var_z0, var_log_radius;
  float var_kinks = 0;  ///< in azimuth, over a turn
  float loss = 0;       ///< the share of its momentum, over a turn
  float log_origin;     ///< the density of its gap and z0, if it is a particle's first arc
  bool turns_left;
  bool has_z;  ///< else its slope is 0, and its z0 is not used

  Circle(const Plan& plan, const Track& fitted, int index) : track(index), has_z(!std::isnan(fitted.parameters[kZ0])) {
    const Tables& tables = plan.tables();
    const BeamSpot& beam = tables.beam;
    const auto& parameters = fitted.parameters;
    const auto variance = [&](Parameter parameter) { return fitted.covariance[packed(parameter, parameter)]; };
    const float curvature = tables.field.central_bend * parameters[kQOverPt];
    const float phi = parameters[kPhi];
    turns_left = curvature > 0;
    radius = 1 / std::abs(curvature);
    centre_azimuth = std::remainder(phi + (turns_left ? kPi : -kPi) / 2, kTwoPi);
    gap = (parameters[kD0] + beam.x * std::sin(phi) - beam.y * std::cos(phi)) * (turns_left ? 1.0F : -1.0F);
    slope = has_z ? std::sinh(parameters[kEta]) : 0;
    z0 = parameters[kZ0] - beam.z;
    var_azimuth = variance(kPhi);
    var_gap = variance(kD0);
    var_slope = variance(kEta) * (1 + square(slope));
    var_z0 = variance(kZ0);
    var_log_radius = variance(kQOverPt) / square(parameters[kQOverPt]);
    log_origin = std::max(
        log_density(gap, var_gap + square(beam.sigma_xy) + square(TrackingConfig::kHeavyFlavourImpact)),
        log_density(gap, square(AmbiguityConfig::kSecondaryImpact)) + std::log(AmbiguityConfig::kSecondaryFraction));
    if (has_z) log_origin += log_density(z0, var_z0 + square(beam.sigma_z));
    add_material(plan.detector(), tables.particle, 1 / std::abs(parameters[kQOverPt]));
  }

  void add_material(const Detector& detector, const ParticleHypothesis& particle, float pt) {
    const float secant = std::sqrt(1 + square(slope));
    const float per_beta2 = particle.per_beta2(pt * secant);
    for (const Layer& layer : detector.layers) {
      float crossings = 2;
      float cosine = std::sqrt(std::max(1 - square(layer.position / (2 * radius)), 0.0F));
      if (layer.is_disc()) {
        const float turns = (layer.position - detector.beam.z - z0) / (kTwoPi * radius * slope);
        crossings = turns > 0 && turns < 1 && layer.low < 2 * radius ? 1 : 0;
        cosine = std::abs(slope);
      } else if (layer.position > 2 * radius * (1 + AmbiguityConfig::kRadiusSpread)) {
        continue;
      }
      const float path = layer.material * secant / std::max(cosine, AmbiguityConfig::kCurlerGrazingCosine);
      var_kinks += crossings * kink_variance(particle, path, pt, secant);
      loss += crossings * ionisation_loss(path) * per_beta2 * std::sqrt(per_beta2) / (pt * secant);
    }
  }
};

/// The logarithm of the density of `later`'s parameters, if it is a later arc of `first`.
float log_density_as_arc(const Circle& first, const Circle& later) {
  const bool is_way_back = first.turns_left != later.turns_left;
  const float slope = is_way_back ? -later.slope : later.slope;
  const float turn = kPi * (first.radius + later.radius);
  const float pitch = turn * (first.slope + slope) / 2;
  const float rise = later.z0 - first.z0;
  const float turns =
      first.has_z && pitch != 0 ? std::clamp(std::round(rise / pitch), 1.0F, float{AmbiguityConfig::kMaxTurns}) : 1;
  // The fit treats a returning arc as outgoing, so it has already added back the energy lost on that arc.
  const float loss = first.loss * turns;
  const float var_kinks = first.var_kinks * turns;
  // A kink or a relative loss moves the centre by its size times the radius.
  const float var_shift =
      var_kinks + square(loss * AmbiguityConfig::kLossSpread) + square(AmbiguityConfig::kRadiusSpread);
  float density = log_density(std::log(first.radius / later.radius) - loss,
                              first.var_log_radius + later.var_log_radius + var_shift) +
                  log_density(std::remainder(later.centre_azimuth - first.centre_azimuth, kTwoPi),
                              first.var_azimuth + later.var_azimuth + var_shift) +
                  log_density(later.gap - first.gap - loss * first.radius,
                              first.var_gap + later.var_gap + square(first.radius) * var_shift);
  if (first.has_z) {
    const float var_slope = first.var_slope + later.var_slope + var_kinks * (1 + square(slope));
    density += log_density(slope - first.slope, var_slope) +
               log_density(rise - turns * pitch, first.var_z0 + later.var_z0 + square(turns * turn) * var_slope / 4 +
                                                     square(turns * pitch) * var_shift);
  }
  return density + turns * std::log(AmbiguityConfig::kArcOdds);
}

void erase_tracks(Reconstruction& found, const std::vector<bool>& is_dropped) {
  std::size_t kept = 0;
  auto from = found.track_hits.begin();
  auto to = from;
  for (std::size_t index = 0; index < found.tracks.size(); ++index) {
    const int hits = found.tracks[index].hit_count;
    if (!is_dropped[index]) {
      to = to == from ? to + hits : std::copy_n(from, hits, to);
      found.tracks[kept++] = found.tracks[index];
    }
    from += hits;
  }
  found.tracks.resize(kept);
  found.track_hits.erase(to, found.track_hits.end());
}

}  // namespace

void drop_later_arcs(const Plan& plan, Reconstruction& found) {
  const Tables& tables = plan.tables();
  if (tables.field.is_dipole || !tables.has_field) return;
  const float widest = TrackedVolume(plan.detector()).radius;
  std::vector<Circle> circles;
  float lowest_z0 = INFINITY;
  float highest_z0 = -INFINITY;
  const auto diameter_of = [&](int index) {
    return 2 / std::abs(tables.field.central_bend * found.tracks[index].parameters[kQOverPt]);
  };
  int first_soft = static_cast<int>(found.tracks.size());
  for (; first_soft > 0 && diameter_of(first_soft - 1) < AmbiguityConfig::kMaxCurlerDiameter * widest; --first_soft) {
    lowest_z0 = std::min(lowest_z0, found.tracks[first_soft - 1].parameters[kZ0]);
    highest_z0 = std::max(highest_z0, found.tracks[first_soft - 1].parameters[kZ0]);
  }
  for (int index = first_soft; index < std::ssize(found.tracks); ++index) {
    // |eta| is less than the slope, and NaN without z.
    const float least_pitch = kPi * diameter_of(index) * std::abs(found.tracks[index].parameters[kEta]);
    if (std::isnan(least_pitch) || least_pitch < AmbiguityConfig::kPitchMargin * (highest_z0 - lowest_z0) +
                                                     diameter_of(index) / AmbiguityConfig::kDiametersPerPitchMargin)
      circles.emplace_back(plan, found.tracks[index], index);
  }
  if (circles.size() < 2) return;

  std::ranges::sort(circles, {}, [](const Circle& circle) { return std::pair(circle.centre_azimuth, circle.track); });
  const auto soft_tracks = static_cast<float>(std::ssize(found.tracks) - first_soft);
  // The density of unrelated tracks, per unit of azimuth, log pT and slope, for one charge.
  const float log_crowding = std::log(soft_tracks / (2 * kTwoPi * AmbiguityConfig::kLogPtRange *
                                                     (circles.front().has_z ? AmbiguityConfig::kEtaRange : 1)));
  std::vector<bool> is_dropped(found.tracks.size());
  for (std::size_t one = 0; one < circles.size(); ++one) {
    const Circle& a = circles[one];
    const float reach =
        std::min(AmbiguityConfig::kMaxCentrePhi,
                 AmbiguityConfig::kCentreSigmas *
                     std::sqrt(a.var_azimuth + a.var_kinks + square(a.loss) + square(AmbiguityConfig::kRadiusSpread)));
    for (std::size_t step = 1; step < circles.size(); ++step) {
      const Circle& b = circles[(one + step) % circles.size()];
      if (b.centre_azimuth - a.centre_azimuth + (one + step < circles.size() ? 0 : kTwoPi) > reach) break;
      if (std::abs(std::abs(a.slope) - std::abs(b.slope)) > reach * (1 + std::abs(a.slope))) continue;
      // The log-odds of one particle, in either order, against two.
      const float b_follows = log_density_as_arc(a, b) - b.log_origin - log_crowding;
      const float a_follows = log_density_as_arc(b, a) - a.log_origin - log_crowding;
      if (std::max(a_follows, b_follows) > 0) is_dropped[b_follows >= a_follows ? b.track : a.track] = true;
    }
  }
  erase_tracks(found, is_dropped);
}

}  // namespace sagitta::tracking
