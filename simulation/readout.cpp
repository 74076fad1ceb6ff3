#include "simulation/readout.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "common/event/limits.hpp"
#include "simulation/module_readout.hpp"

namespace sagitta::simulation {
namespace {

using std::numbers::pi;

struct Deposit : SensorCrossing {
  std::int64_t particle;
};

/// Noise follows the real hits' spread over layers and along them, at any azimuth.
void add_noise(std::vector<Deposit>& deposits, const Detector& detector, double share, Random& random) {
  const std::size_t real = deposits.size();
  for (long left = std::lround(share * static_cast<double>(real)); left > 0; --left) {
    Deposit noise = deposits[random.engine()() % real];
    noise.particle = kNoise;
    if (detector.measures_time()) noise.time += random.gauss(detector.beam.sigma_t);
    if (noise.module != nullptr) {
      noise.at = anywhere_on_module(detector.modules->sensor_of(*noise.module), *noise.module, random);
      deposits.push_back(noise);
      continue;
    }
    const Layer& layer = detector.layers[noise.layer];
    const double shift = random.gauss((layer.high - layer.low) / 50);
    double r = std::hypot(noise.at[0], noise.at[1]);
    double& v = layer.is_disc() ? r : noise.at[2];
    if (v + shift > layer.low && v + shift < layer.high) v += shift;
    constexpr int kTries = 50;
    for (int tried = 0; tried < kTries; ++tried) {
      const double phi = random.flat(-pi, pi);
      if (!layer.outline.holds(r * std::cos(phi), r * std::sin(phi))) continue;
      deposits.emplace_back(noise).at = {r * std::cos(phi), r * std::sin(phi), noise.at[2]};
      break;
    }
  }
}

bool is_covered(const Layer& plane, const Vector3& at) {
  const double r = std::hypot(at[0], at[1]);
  return r >= plane.low && r <= plane.high && plane.outline.holds(at[0], at[1]);
}

/// Replaces the deposits on strips with every crossing of a fired front and back strip that lies in their sensor.
void cross_strips(std::vector<Deposit>& deposits, const Detector& detector, Random& random) {
  struct Fired {
    Deposit deposit;
    std::array<double, 2> strips;
  };
  const auto sensor_of = [&](int layer, const Vector3& at) {
    const auto size = detector.layers[layer].strips.sensor;
    return std::array{static_cast<double>(layer), std::floor(at[0] / size[0]), std::floor(at[1] / size[1]), at[2]};
  };
  std::map<std::array<double, 4>, std::vector<Fired>> sensors;
  std::erase_if(deposits, [&](const Deposit& deposit) {
    const Strips& strips = detector.layers[deposit.layer].strips;
    if (!strips.exist()) return false;
    Fired& fired = sensors[sensor_of(deposit.layer, deposit.at)].emplace_back(deposit);
    for (const int side : {0, 1}) {
      const double angle = strips.angles[side];
      fired.strips[side] =
          deposit.at[0] * std::cos(angle) + deposit.at[1] * std::sin(angle) + random.gauss(strips.resolution);
    }
    return true;
  });
  for (const auto& [sensor, fired] : sensors) {
    const int layer = fired.front().deposit.layer;
    const double first = detector.layers[layer].strips.angles[0];
    const double second = detector.layers[layer].strips.angles[1];
    for (const Fired& front : fired) {
      for (const Fired& back : fired) {
        const Vector3 at{
            (front.strips[0] * std::sin(second) - back.strips[1] * std::sin(first)) / std::sin(second - first),
            (back.strips[1] * std::cos(first) - front.strips[0] * std::cos(second)) / std::sin(second - first),
            front.deposit.at[2]};
        if (&front == &back) deposits.emplace_back(front.deposit).at = at;
        if (&front != &back && sensor_of(layer, at) == sensor && is_covered(detector.layers[layer], at))
          deposits.push_back({{layer, nullptr, at, {}, front.deposit.time}, kNoise});
      }
      if (deposits.size() > limits::kHitsPerEvent)
        throw SettingsError("the strips make more ghosts than an event may have hits; simulate fewer tracks");
    }
  }
}

Vector3 smeared(const Vector3& at, const Layer& layer, Random& random) {
  if (layer.strips.exist()) return at;
  if (layer.is_plane())
    return {at[0] + random.gauss(std::sqrt(layer.var_x)), at[1] + random.gauss(std::sqrt(layer.var_y)), at[2]};
  const double r = std::hypot(at[0], at[1]);
  const double stretch = 1 + random.gauss(layer.sigma_r) / r;
  const double turn = random.gauss(layer.sigma_rphi) / r;
  return {at[0] * stretch - at[1] * turn, at[1] * stretch + at[0] * turn, at[2] + random.gauss(layer.sigma_z)};
}

}  // namespace

SimulatedEvent read_out(const Detector& detector, std::vector<Particle> particles, const SimulationConfig& config,
                        Random& random) {
  std::vector<Deposit> deposits;
  const ModuleRows modules(detector);
  std::int64_t next_id = 0;
  for (Particle& particle : particles) {
    particle.id = ++next_id;
    transport(detector, modules, particle, random, [&](const SensorCrossing& crossing) {
      if (random.chance(config.hit_efficiency)) deposits.push_back({crossing, particle.id});
    });
  }
  add_noise(deposits, detector, config.noise, random);
  cross_strips(deposits, detector, random);
  std::ranges::shuffle(deposits, random.engine());
  SimulatedEvent event{{}, {std::move(particles), {}}};
  event.cells.are_cells = config.with_cells;
  const bool has_times = detector.measures_time();
  for (const Deposit& deposit : deposits) {
    const Layer& layer = detector.layers[deposit.layer];
    const Sensor* const sensor = deposit.module != nullptr ? &detector.modules->sensor_of(*deposit.module) : nullptr;
    const auto [x, y, z] =
        sensor != nullptr ? smeared_on_module(*sensor, deposit, random) : smeared(deposit.at, layer, random);
    const auto id = static_cast<std::int64_t>(event.hits.size() + 1);
    event.hits.add(id, static_cast<float>(x), static_cast<float>(y), detector.measured_z(static_cast<float>(z)));
    event.truth.hits.push_back({id, deposit.particle, deposit.layer + 1});
    if (sensor != nullptr && detector.modules->has_ids) event.hits.geometry_id.push_back(deposit.module->id);
    if (sensor != nullptr && config.with_cells) add_cells(*sensor, deposit, event.cells);
    if (!has_times) continue;
    event.hits.time.push_back(layer.sigma_time > 0 ? static_cast<float>(deposit.time + random.gauss(layer.sigma_time))
                                                   : NAN);
    event.cells.time.resize(event.cells.size(), event.hits.time.back());
  }
  return event;
}

}  // namespace sagitta::simulation
