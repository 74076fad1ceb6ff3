#include "simulation/module_readout.hpp"

#include <algorithm>
#include <cmath>

namespace sagitta::simulation {
namespace {

Vector3 in_space(const Module& module, double u, double v) {
  const auto part = [&](int axis) { return module.centre[axis] + u * module.u[axis] + v * module.v[axis]; };
  return {part(0), part(1), part(2)};
}

}  // namespace

Vector3 smeared_on_module(const Sensor& sensor, const SensorCrossing& crossing, Random& random) {
  const Module& module = *crossing.module;
  const Vector3 offset = from_centre(module, crossing.at);
  const double u = along_axis(module.u, offset) + random.gauss(sensor.sigma(0));
  const auto [low, high] = sensor.extent(1);
  return in_space(
      module, u, sensor.has_strips() ? (low + high) / 2 : along_axis(module.v, offset) + random.gauss(sensor.sigma(1)));
}

Vector3 anywhere_on_module(const Sensor& sensor, const Module& module, Random& random) {
  constexpr int kTries = 50;
  for (int tried = 0;; ++tried) {
    const double u = random.flat(sensor.extent(0).first, sensor.extent(0).second);
    const double v = random.flat(sensor.extent(1).first, sensor.extent(1).second);
    if (tried == kTries || is_within(sensor, u, v)) return in_space(module, u, v);
  }
}

void add_cells(const Sensor& sensor, const SensorCrossing& crossing, Hits& cells) {
  constexpr double kLongestPath = 20;  // in thicknesses
  if (sensor.channels[0] == 0) return;
  const Module& module = *crossing.module;
  const double thickness = std::max<double>(sensor.thickness, 1e-3);
  const double path = thickness / std::max(std::abs(along_axis(module.normal(), crossing.heading)), 1 / kLongestPath);
  // The way in channels, as a function of its share, and the shares at which it passes into another cell.
  std::array<double, 2> start{}, way{};
  std::vector<double> borders{0, 1};
  for (const int axis : {0, 1}) {
    const Triple& direction = axis == 0 ? module.u : module.v;
    way[axis] = path * along_axis(direction, crossing.heading) / sensor.pitch[axis];
    start[axis] = (along_axis(direction, from_centre(module, crossing.at)) - sensor.origin[axis]) / sensor.pitch[axis] -
                  way[axis] / 2;
    const auto [low, high] = std::minmax({start[axis], start[axis] + way[axis]});
    for (long border = std::lround(std::floor(low)) + 1; static_cast<double>(border) < high; ++border)
      borders.push_back((static_cast<double>(border) - start[axis]) / way[axis]);
  }
  std::ranges::sort(borders);
  for (std::size_t next = 1; next < borders.size(); ++next) {
    const auto channel = [&](int axis) {
      return static_cast<int>(std::floor(start[axis] + way[axis] * (borders[next - 1] + borders[next]) / 2));
    };
    if (channel(0) < 0 || channel(0) >= sensor.channels[0] || channel(1) < 0 || channel(1) >= sensor.channels[1])
      continue;
    cells.geometry_id.push_back(module.id);
    cells.channel0.push_back(channel(0)), cells.channel1.push_back(channel(1));
    cells.value.push_back(static_cast<float>(path * (borders[next] - borders[next - 1])));
  }
}

}  // namespace sagitta::simulation
