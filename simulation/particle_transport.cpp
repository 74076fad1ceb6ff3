#include "simulation/particle_transport.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/detector/material.hpp"
#include "common/event/limits.hpp"
#include "common/event/units.hpp"

namespace sagitta::simulation {
namespace {

constexpr double kNever = 1e30;

struct Helix {
  Vector3 at;
  double phi, slope, q_over_pt;
  double curvature = 0;
  double time = 0;  ///< ns

  [[nodiscard]] Vector3 heading() const {
    const double secant = std::hypot(1.0, slope);
    return {std::cos(phi) / secant, std::sin(phi) / secant, slope / secant};
  }
  /// For a transverse path.
  [[nodiscard]] double time_for(double path) const {
    return path * std::sqrt(1 + slope * slope + std::pow(kPionMass * q_over_pt, 2)) / kSpeedOfLight;
  }

  [[nodiscard]] double radius() const { return std::hypot(at[0], at[1]); }
  [[nodiscard]] double outwards() const { return at[0] * std::cos(phi) + at[1] * std::sin(phi); }
  [[nodiscard]] double sideways() const { return at[1] * std::cos(phi) - at[0] * std::sin(phi); }

  [[nodiscard]] Helix after(double path) const {
    const double half = curvature * path / 2;
    const double chord = std::abs(half) < 1e-9 ? path : path * std::sin(half) / half;
    Helix moved = *this;
    moved.at = {at[0] + chord * std::cos(phi + half), at[1] + chord * std::sin(phi + half), at[2] + slope * path};
    moved.phi += 2 * half;
    moved.time += time_for(path);
    return moved;
  }

  /// The transverse path to the outgoing crossing, which may lie behind.
  [[nodiscard]] double path_to(const Layer& layer, double depth = 0) const {
    const double position = layer.position + depth;
    if (layer.is_disc()) return slope == 0 ? kNever : (position - at[2]) / slope;
    const double gap = position * position - at[0] * at[0] - at[1] * at[1];
    const double ahead = outwards();
    const double root = ahead * ahead + gap * (1 + curvature * sideways() - gap * curvature * curvature / 4);
    if (root <= 0 || ahead + std::sqrt(root) <= 0) return kNever;
    const double tangent = gap / (ahead + std::sqrt(root));
    return curvature == 0 ? tangent : 2 * std::atan(curvature * tangent / 2) / curvature;
  }

  [[nodiscard]] bool is_on(const Layer& layer) const {
    const double v = layer.is_disc() ? radius() : at[2];
    return v >= layer.low && v <= layer.high && layer.outline.holds(at[0], at[1]);
  }
};

/// Sets the curvature for a step from the field at its middle, and returns the change of the dip angle per path.
double feel_field(const Field& field, Helix& helix, double step) {
  const Helix middle = field.is_uniform() ? helix : helix.after(step / 2);
  const double r = std::max(middle.radius(), 1e-6);
  const FieldValue value = field.at(static_cast<float>(r), static_cast<float>(middle.at[2]));
  const double strength = kCurvaturePerTesla * helix.q_over_pt;
  helix.curvature = -strength * (value.bz - helix.slope * value.br * middle.outwards() / r);
  return strength * value.br * middle.sideways() / r;
}

void tilt(Helix& helix, double angle) {
  if (angle == 0) return;
  const double dip = std::atan(helix.slope);
  helix.q_over_pt *= std::cos(dip) / std::cos(dip + angle);
  helix.slope = std::tan(dip + angle);
}

/// Returns whether the particle gets through.
bool cross_material(Helix& helix, const Layer& layer, Random& random) {
  if (layer.material == 0) return true;
  const double secant = std::hypot(1.0, helix.slope);
  const double path =
      secant / std::max(std::abs(layer.is_disc() ? helix.slope : helix.outwards() / helix.radius()), 0.05);
  const double momentum = secant / std::abs(helix.q_over_pt);
  const double beta = momentum / std::hypot(momentum, double{kPionMass});
  // Written out apart from the finder's formula, so that each checks the other.
  const double depth = layer.material * path;
  const double angle = 0.0136 / (beta * momentum) * std::sqrt(depth) * (1 + 0.038 * std::log(depth / (beta * beta)));
  const double left = momentum - ionisation_loss(layer.material) * path / (beta * beta * beta);
  const double sideways = random.gauss(angle);
  const double upwards = random.gauss(angle);
  constexpr double kNearAxis = 100;  // beyond this slope a kink may be as large as the angle to the axis
  if (helix.slope < kNearAxis) {
    helix.phi += sideways * secant;
    tilt(helix, upwards);
  } else {
    const double outwards = 1 / helix.slope - upwards;
    helix.phi += std::atan2(sideways, outwards);
    tilt(helix, 1 / helix.slope - std::max(std::hypot(outwards, sideways), 1e-9));
  }
  helix.q_over_pt *= momentum / left;
  return left > momentum / 2;
}

/// A particle's way from layer to layer, with what it leaves in each.
struct Passage {
  const Detector& detector;
  const ModuleRows& modules;
  Random& random;
  const std::function<void(const SensorCrossing&)>& on_hit;

  /// The helix is on the layer's middle surface. Returns whether the particle gets through.
  bool cross(Helix& helix, int index) const {
    const Layer& layer = detector.layers[index];
    if (layer.number > 0 ? !cross_modules(helix, index) : !helix.is_on(layer)) return true;
    if (layer.number == 0 && layer.is_live()) cross_ideal_layer(helix, index);
    return cross_material(helix, layer, random);
  }

 private:
  void leave_hit(const Helix& helix, int layer, const Module* module = nullptr) const {
    on_hit({layer, module, helix.at, helix.heading(), helix.time});
  }

  void cross_ideal_layer(const Helix& helix, int index) const {
    constexpr double kOverlapChance = 0.15;
    const Layer& layer = detector.layers[index];
    if (layer.thickness == 0) return leave_hit(helix, index);
    const double side = random.chance(0.5) ? 1 : -1;
    for (const double sign : {side, -side}) {
      const double path = helix.path_to(layer, sign * random.flat(0.25, 0.5) * layer.thickness);
      if (path != kNever && helix.after(path).is_on(layer)) leave_hit(helix.after(path), index);
      if (!random.chance(kOverlapChance)) break;
    }
  }

  /// Returns whether it meets any, live or dead.
  [[nodiscard]] bool cross_modules(const Helix& helix, int index) const {
    constexpr int kNewtonSteps = 4;
    constexpr double kFlattest = 0.05;  // the cosine of incidence
    const Layer& layer = detector.layers[index];
    const double cosine =
        layer.is_disc() ? helix.heading()[2] : helix.outwards() / helix.radius() / std::hypot(1.0, helix.slope);
    bool has_met = false;
    for (const Module* module :
         modules.near(index, helix.at, layer.thickness / std::max(std::abs(cosine), kFlattest))) {
      Helix there = helix;
      const auto height = [&] { return along_axis(module->normal(), from_centre(*module, there.at)); };
      for (int step = 0; step < kNewtonSteps; ++step)
        there = there.after(-height() /
                            along_axis(module->normal(), {std::cos(there.phi), std::sin(there.phi), there.slope}));
      const Vector3 offset = from_centre(*module, there.at);
      if (!(std::abs(height()) < 1e-3) || !is_within(detector.modules->sensor_of(*module),
                                                     along_axis(module->u, offset), along_axis(module->v, offset)))
        continue;
      has_met = true;
      if (module->is_live && layer.is_live()) leave_hit(there, index, module);
    }
    return has_met;
  }
};

/// Runge-Kutta steps along z, through any field. Returns whether the particle gets there.
bool drift_to(const Field& field, Helix& helix, double z) {
  constexpr double kLongestStep = 20;  // mm
  constexpr double kSteepest = 5;
  using State = std::array<double, 4>;  // x, y, and their slopes by z
  const double q_over_p = helix.q_over_pt / std::hypot(1.0, helix.slope);
  const auto rates = [&](const State& state, const State& trend, double by) -> State {
    const double tx = state[2] + by * trend[2];
    const double ty = state[3] + by * trend[3];
    const auto [bx, b_y, bz] =
        field.at({static_cast<float>(state[0] + by * trend[0]), static_cast<float>(state[1] + by * trend[1]),
                  static_cast<float>(helix.at[2] + by)});
    const double strength = kCurvaturePerTesla * q_over_p * std::sqrt(1 + tx * tx + ty * ty);
    return {tx, ty, strength * (ty * (tx * bx + bz) - (1 + tx * tx) * b_y),
            strength * ((1 + ty * ty) * bx - tx * (ty * b_y + bz))};
  };
  State state{helix.at[0], helix.at[1], std::cos(helix.phi) / helix.slope, std::sin(helix.phi) / helix.slope};
  const Vector3 start = helix.at;
  const int steps = static_cast<int>((z - helix.at[2]) / kLongestStep) + 1;
  const double step = (z - helix.at[2]) / steps;
  for (int done = 0; done < steps; ++done, helix.at[2] += step) {
    if (!(helix.slope > 0 && std::hypot(state[2], state[3]) < kSteepest)) return false;
    const State first = rates(state, {}, 0);
    const State second = rates(state, first, step / 2);
    const State third = rates(state, second, step / 2);
    const State fourth = rates(state, third, step);
    for (int i = 0; i < 4; ++i) state[i] += step / 6 * (first[i] + 2 * second[i] + 2 * third[i] + fourth[i]);
  }
  const double slope = 1 / std::max(std::hypot(state[2], state[3]), 1e-9);
  const double time = helix.time + helix.time_for(std::hypot(state[0] - start[0], state[1] - start[1], z - start[2]) /
                                                  std::hypot(1.0, helix.slope));
  helix = {{state[0], state[1], z}, std::atan2(state[3], state[2]), slope, q_over_p * std::hypot(1.0, slope), 0, time};
  return true;
}

void transport_behind_target(const Detector& detector, Helix helix, const Passage& passage) {
  std::vector<int> order(detector.layers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int index) { return detector.layers[index].position; });
  for (const int index : order) {
    const Layer& layer = detector.layers[index];
    if (layer.position < helix.at[2]) continue;
    if (!drift_to(detector.field, helix, layer.position) || !passage.cross(helix, index)) return;
  }
}

}  // namespace

void transport(const Detector& detector, const ModuleRows& modules, const Particle& particle, Random& random,
               const std::function<void(const SensorCrossing&)>& on_hit) {
  constexpr double kMapStep = 25;  // mm in space
  constexpr double kLeastPath = 1e-3;
  const auto [px, py, pz] = particle.momentum;
  const double pt = std::hypot(px, py);
  Helix helix{particle.vertex, std::atan2(py, px), pz / pt, particle.charge / pt, 0, particle.time};
  const Passage passage{detector, modules, random, on_hit};
  if (detector.has_target) return transport_behind_target(detector, helix, passage);
  std::vector<bool> is_passed(detector.layers.size());
  for (bool has_left_beam = false;;) {
    const double longest = detector.field.is_uniform() ? kNever : kMapStep / std::hypot(1.0, helix.slope);
    const double tilt_rate = feel_field(detector.field, helix, longest);
    int next = -1;
    double path = 2 * limits::kLength;  // nothing is further
    const double radius = helix.radius();
    for (int index = 0; index < std::ssize(detector.layers); ++index) {
      const Layer& layer = detector.layers[index];
      // No way to a barrel is shorter than the radial one, which spares most of the solving.
      if (is_passed[index] || (!layer.is_disc() && std::abs(layer.position - radius) > path + kLeastPath)) continue;
      const double to_layer = helix.path_to(layer);
      if (to_layer > -kLeastPath && to_layer < path) path = to_layer, next = index;
    }
    if (next < 0) return;
    helix = helix.after(std::min(path, longest));
    tilt(helix, tilt_rate * std::min(path, longest));
    if (has_left_beam && helix.outwards() < 0) return;
    has_left_beam = helix.outwards() > 0;
    if (path > longest) continue;
    is_passed[next] = true;
    if (has_left_beam && !passage.cross(helix, next)) return;
  }
}

}  // namespace sagitta::simulation
