#include "simulation/simulate.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/event/units.hpp"
#include "simulation/readout.hpp"

namespace sagitta::simulation {
namespace {

using std::numbers::pi;

Vector3 along(const Vector3& from, const Vector3& direction, double times) {
  return {from[0] + times * direction[0], from[1] + times * direction[1], from[2] + times * direction[2]};
}

/// A neutral particle that decays to two charged ones.
struct Decay {
  double mass;
  double length;  ///< c tau, mm
  double positive_mass;
};

constexpr Decay kKaon{0.497611, 26.844, kPionMass};
constexpr Decay kLambda{1.115683, 78.9, kProtonMass};

/// The range of |eta| in which a line from the beam spot crosses three live discs; none if there are barrels.
std::optional<std::pair<double, double>> forward_range(const Detector& detector) {
  if (std::ranges::any_of(detector.layers, [](const Layer& layer) { return layer.is_live() && !layer.is_disc(); }))
    return std::nullopt;
  std::vector<double> covered;
  for (int step = 1; step < 160; ++step) {
    const double eta = 0.05 * step;
    const auto is_crossed = [&](const Layer& layer) {
      const double r = (layer.position - detector.beam.z) / std::sinh(eta);
      return layer.is_live() && layer.is_disc() && r >= layer.low && r <= layer.high;
    };
    if (std::ranges::count_if(detector.layers, is_crossed) >= 3) covered.push_back(eta);
  }
  if (covered.empty()) return std::nullopt;
  // Planes without a hole cover any eta, but collisions do not fill it.
  const double usual = detector.has_target ? 4 : 5;
  return std::pair(covered.front(), std::min(covered.back(), std::max(usual, covered.front() + 1)));
}

/// From a target that is off the axis to the centre of the middle plane, as a unit vector.
std::optional<Vector3> tilted_beam(const Detector& detector) {
  const BeamSpot& target = detector.beam;
  if (!detector.has_target || (target.x == 0 && target.y == 0)) return std::nullopt;
  std::vector<Layer> planes = detector.layers;
  std::ranges::sort(planes, {}, [](const Layer& plane) { return std::pair(!plane.is_live(), plane.position); });
  const Layer& middle = planes[std::ranges::count_if(planes, &Layer::is_live) / 2];
  const auto centre = [&](int axis) {
    return (std::max(middle.outline.low[axis], -middle.high) + std::min(middle.outline.high[axis], middle.high)) / 2;
  };
  const Vector3 way{centre(0) - target.x, centre(1) - target.y, middle.position - target.z};
  return along({}, way, 1 / std::hypot(way[0], way[1], way[2]));
}

/// Applies the least rotation that takes the z axis to `axis`.
Vector3 turned(const Vector3& vector, const Vector3& axis) {
  const double across = axis[0] * vector[0] + axis[1] * vector[1];
  const double shift = vector[2] - across / (1 + axis[2]);
  return {vector[0] + axis[0] * shift, vector[1] + axis[1] * shift, vector[2] * axis[2] - across};
}

class Generator {
 public:
  Generator(const Detector& detector, const SimulationConfig& config, Random& random)
      : detector_(detector), config_(config), random_(random) {
    for (int i = 0; i < config.collisions; ++i) collisions_.push_back(beam_point());
  }

  std::vector<Particle> make() {
    for (int i = 0; i < config_.tracks; ++i) add_prompt();
    for (int i = 0; i < config_.displaced_jets; ++i) add_jet();
    for (int i = 0; i < config_.lone_tracks; ++i) add_lone_track();
    for (int i = 0; i < config_.k0s; ++i) add_decay(kKaon);
    for (int i = 0; i < config_.lambdas; ++i) add_decay(kLambda);
    if (const std::optional<Vector3> axis = tilted_beam(detector_)) {
      const Vector3 target{detector_.beam.x, detector_.beam.y, detector_.beam.z};
      for (Particle& particle : particles_) {
        particle.vertex = along(target, turned(along(particle.vertex, target, -1), *axis), 1);
        particle.momentum = turned(particle.momentum, *axis);
      }
    }
    return std::move(particles_);
  }

 private:
  struct Collision {
    Vector3 at;
    double time;
  };

  /// It comes from the latest collision that was asked for, and was made as early as light gets there.
  void add(Particle particle) {
    const Vector3 way = along(particle.vertex, latest_.at, -1);
    particle.time = latest_.time + std::hypot(way[0], way[1], way[2]) / kSpeedOfLight;
    particles_.push_back(particle);
  }

  Collision beam_point() {
    const BeamSpot& beam = detector_.beam;
    return {{beam.x + random_.gauss(beam.sigma_xy), beam.y + random_.gauss(beam.sigma_xy),
             beam.z + random_.gauss(beam.sigma_z)},
            has_times_ ? random_.gauss(beam.sigma_t) : 0};
  }
  Vector3 collision() {
    latest_ = collisions_.empty() ? beam_point() : collisions_[random_.engine()() % collisions_.size()];
    return latest_.at;
  }
  double eta_within(double reach) { return detector_.measures_z ? random_.flat(-reach, reach) : 0; }
  /// Barrels get tracks up to `central`, and planes all that they cover.
  double covered_eta(double central) {
    if (!forward_) return eta_within(std::min(config_.max_eta.value_or(1.5), central));
    const double highest = config_.max_eta.value_or(forward_->second);
    const double eta = random_.flat(std::min(forward_->first, highest), highest);
    return detector_.has_target || random_.chance(0.5) ? eta : -eta;
  }
  /// So far from a collision: across the beam for barrels, and in space for planes.
  Vector3 after_flight(double phi, double eta, double flight) {
    return along(collision(), {std::cos(phi), std::sin(phi), std::sinh(eta)},
                 forward_ ? flight / std::cosh(eta) : flight);
  }
  double azimuth() { return random_.flat(-pi, pi); }
  double q_over_pt(double share = 1) { return random_.flat(-share, share) / config_.min_pt; }

  void add_prompt() {
    const double drawn = q_over_pt();
    const double phi = azimuth();
    const double eta = covered_eta(INFINITY);
    add(make_particle(config_.fixed_pt > 0 ? std::copysign(1 / config_.fixed_pt, drawn) : drawn, phi, eta,
                      collision()));
  }

  void add_jet() {
    constexpr int kTracks = 6;
    constexpr double kCone = 0.4;
    const double phi = azimuth();
    const double eta = covered_eta(1);
    const Vector3 vertex = after_flight(phi, eta, random_.flat(10, 200));
    for (int i = 0; i < kTracks; ++i) {
      const double drawn = q_over_pt(0.5);
      const double turn = random_.flat(-kCone, kCone);
      add(make_particle(drawn, phi + turn, eta + eta_within(kCone), vertex));
    }
  }

  void add_lone_track() {
    const double radius = random_.flat(10, 280);
    const double where = azimuth();
    if (forward_) {
      const double eta = covered_eta(0);
      const Vector3 vertex = after_flight(where, eta, radius);
      const double drawn = q_over_pt();
      const double turn = random_.flat(-1, 1);
      return add(make_particle(drawn, where + turn, eta + eta_within(0.5), vertex));
    }
    const double heading = std::asin(random_.flat(-0.9, 0.9) * std::min(radius, 80.0) / radius);
    const double z = detector_.measures_z ? random_.flat(-200, 200) : 0;
    const double eta = covered_eta(1.2);
    add(make_particle(q_over_pt(), where + heading, eta,
                      {radius * std::cos(where), radius * std::sin(where), z + radius * std::sinh(eta)}));
  }

  void add_decay(const Decay& decay) {
    const double pt = config_.min_pt * random_.flat(3, 8);
    const double phi = azimuth();
    const Vector3 boost = along({}, {std::cos(phi), std::sin(phi), std::sinh(covered_eta(1.2))}, pt / decay.mass);
    const double lifetime = -std::log(random_.flat(1e-9, 1));
    const Vector3 vertex = along(collision(), boost, decay.length * lifetime);
    const double cosine = eta_within(1);
    const double turn = azimuth();
    const double pion_energy =
        (decay.mass * decay.mass + double{kPionMass} * kPionMass - decay.positive_mass * decay.positive_mass) /
        (2 * decay.mass);
    const double at_rest = std::sqrt(pion_energy * pion_energy - double{kPionMass} * kPionMass);
    const Vector3 axis{std::sqrt(1 - cosine * cosine) * std::cos(turn), std::sqrt(1 - cosine * cosine) * std::sin(turn),
                       cosine};
    const double gamma = std::sqrt(1 + boost[0] * boost[0] + boost[1] * boost[1] + boost[2] * boost[2]);
    for (const int charge : {1, -1}) {
      const Vector3 own = along({}, axis, charge * at_rest);
      const double energy = charge < 0 ? pion_energy : decay.mass - pion_energy;
      const double projection = own[0] * boost[0] + own[1] * boost[1] + own[2] * boost[2];
      add({0, vertex, along(own, boost, projection / (gamma + 1) + energy), charge});
    }
  }

  const Detector& detector_;
  const SimulationConfig& config_;
  Random& random_;
  std::optional<std::pair<double, double>> forward_ = forward_range(detector_);
  bool has_times_ = detector_.measures_time();
  std::vector<Collision> collisions_;
  Collision latest_{};
  std::vector<Particle> particles_;
};

}  // namespace

Particle make_particle(double q_over_pt, double phi, double eta, Vector3 vertex) {
  const double pt = 1 / std::max(std::abs(q_over_pt), 1e-9);
  return {0, vertex, along({}, {std::cos(phi), std::sin(phi), std::sinh(eta)}, pt), q_over_pt < 0 ? -1 : 1};
}

SimulatedEvent simulate(const Detector& detector, const SimulationConfig& config, std::uint64_t seed) {
  Random random(seed);
  return read_out(detector, Generator(detector, config, random).make(), config, random);
}

SimulatedEvent simulate_particles(const Detector& detector, std::vector<Particle> particles, std::uint64_t seed) {
  Random random(seed);
  return read_out(detector, std::move(particles), {}, random);
}

}  // namespace sagitta::simulation
