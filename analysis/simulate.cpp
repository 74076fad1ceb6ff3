#include "analysis/simulate.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "analysis/flight.hpp"
#include "common/model/units.hpp"

namespace sagitta::analysis {
namespace {

using std::numbers::pi;

Vector3 along(const Vector3& from, const Vector3& direction, double times) {
  return {from[0] + times * direction[0], from[1] + times * direction[1], from[2] + times * direction[2]};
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
    for (int i = 0; i < config_.strays; ++i) add_stray();
    for (int i = 0; i < config_.k0s; ++i) add_kaon();
    return std::move(particles_);
  }

 private:
  Vector3 beam_point() {
    const BeamSpot& beam = detector_.beam;
    return {beam.x + random_.gauss(beam.sigma_xy), beam.y + random_.gauss(beam.sigma_xy),
            beam.z + random_.gauss(beam.sigma_z)};
  }
  Vector3 collision() {
    return collisions_.empty() ? beam_point() : collisions_[random_.engine()() % collisions_.size()];
  }
  double eta_within(double reach) { return detector_.measures_z ? random_.flat(-reach, reach) : 0; }
  double azimuth() { return random_.flat(-pi, pi); }
  double q_over_pt(double share = 1) { return random_.flat(-share, share) / config_.min_pt; }

  void add_prompt() {
    const double drawn = q_over_pt();
    const double phi = azimuth();
    const double eta = eta_within(config_.max_eta);
    particles_.push_back(make_particle(config_.fixed_pt > 0 ? std::copysign(1 / config_.fixed_pt, drawn) : drawn, phi,
                                       eta, collision()));
  }

  void add_jet() {
    constexpr int kTracks = 6;
    constexpr double kCone = 0.4;
    const double phi = azimuth();
    const double eta = eta_within(1);
    const double flight = random_.flat(10, 200);
    const Vector3 vertex = along(collision(), {std::cos(phi), std::sin(phi), std::sinh(eta)}, flight);
    for (int i = 0; i < kTracks; ++i) {
      const double drawn = q_over_pt(0.5);
      const double turn = random_.flat(-kCone, kCone);
      particles_.push_back(make_particle(drawn, phi + turn, eta + eta_within(kCone), vertex));
    }
  }

  void add_stray() {
    const double radius = random_.flat(10, 280);
    const double where = azimuth();
    const double heading = std::asin(random_.flat(-0.9, 0.9) * std::min(radius, 80.0) / radius);
    const double z = detector_.measures_z ? random_.flat(-200, 200) : 0;
    const double eta = eta_within(std::min(config_.max_eta, 1.2));
    particles_.push_back(
        make_particle(q_over_pt(), where + heading, eta,
                      {radius * std::cos(where), radius * std::sin(where), z + radius * std::sinh(eta)}));
  }

  void add_kaon() {
    constexpr double kMass = 0.497611;
    constexpr double kDecayLength = 26.844;  // c tau, mm
    const double pt = config_.min_pt * random_.flat(3, 8);
    const double phi = azimuth();
    const Vector3 boost =
        along({}, {std::cos(phi), std::sin(phi), std::sinh(eta_within(std::min(config_.max_eta, 1.2)))}, pt / kMass);
    const double lifetime = -std::log(random_.flat(1e-9, 1));
    const Vector3 vertex = along(collision(), boost, kDecayLength * lifetime);
    const double cosine = eta_within(1);
    const double turn = azimuth();
    const double at_rest = std::sqrt(kMass * kMass / 4 - double{kPionMass} * kPionMass);
    const Vector3 axis{std::sqrt(1 - cosine * cosine) * std::cos(turn), std::sqrt(1 - cosine * cosine) * std::sin(turn),
                       cosine};
    const double gamma = std::sqrt(1 + boost[0] * boost[0] + boost[1] * boost[1] + boost[2] * boost[2]);
    for (const int charge : {1, -1}) {
      const Vector3 pion = along({}, axis, charge * at_rest);
      const double projection = pion[0] * boost[0] + pion[1] * boost[1] + pion[2] * boost[2];
      particles_.push_back({0, vertex, along(pion, boost, projection / (gamma + 1) + kMass / 2), charge});
    }
  }

  const Detector& detector_;
  const SimulationConfig& config_;
  Random& random_;
  std::vector<Vector3> collisions_;
  std::vector<Particle> particles_;
};

struct Deposit {
  Vector3 at;
  int layer;
  std::int64_t particle;
};

/// Noise follows the real hits' spread over layers and along them, at any azimuth.
void add_noise(std::vector<Deposit>& deposits, const Detector& detector, double share, Random& random) {
  const std::size_t real = deposits.size();
  for (long left = std::lround(share * static_cast<double>(real)); left > 0; --left) {
    Deposit noise = deposits[random.engine()() % real];
    const Layer& layer = detector.layers[noise.layer];
    const double shift = random.gauss((layer.high - layer.low) / 50);
    const double phi = random.flat(-pi, pi);
    double r = std::hypot(noise.at[0], noise.at[1]);
    double& v = layer.is_disc() ? r : noise.at[2];
    if (v + shift > layer.low && v + shift < layer.high) v += shift;
    deposits.push_back({{r * std::cos(phi), r * std::sin(phi), noise.at[2]}, noise.layer, kNoise});
  }
}

SimulatedEvent read_out(const Detector& detector, std::vector<Particle> particles, const SimulationConfig& config,
                        Random& random) {
  std::vector<Deposit> deposits;
  std::int64_t next_id = 0;
  for (Particle& particle : particles) {
    particle.id = ++next_id;
    fly(detector, particle, random, [&](int layer, const Vector3& at) {
      if (random.chance(config.hit_efficiency)) deposits.push_back({at, layer, particle.id});
    });
  }
  add_noise(deposits, detector, config.noise, random);
  std::ranges::shuffle(deposits, random.engine());
  SimulatedEvent event{{}, {std::move(particles), {}}};
  for (const auto& [at, index, particle] : deposits) {
    const Layer& layer = detector.layers[index];
    const double r = std::hypot(at[0], at[1]);
    const double stretch = 1 + random.gauss(layer.sigma_r) / r;
    const double turn = random.gauss(layer.sigma_rphi) / r;
    const auto id = static_cast<std::int64_t>(event.hits.size() + 1);
    event.hits.add(id, static_cast<float>(at[0] * stretch - at[1] * turn),
                   static_cast<float>(at[1] * stretch + at[0] * turn),
                   detector.measures_z ? static_cast<float>(at[2] + random.gauss(layer.sigma_z)) : 0);
    event.truth.hits.push_back({id, particle, index + 1});
  }
  return event;
}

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

}  // namespace sagitta::analysis
