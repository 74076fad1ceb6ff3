#include "simulation/module_rows.hpp"

#include <algorithm>
#include <cmath>
#include <complex>

#include <utility>
#include "common/detector/module_layers.hpp"

namespace sagitta::simulation {

ModuleRows::ModuleRows(const Detector& detector) {
  if (!detector.modules) return;
  for (const auto& modules : modules_by_layer(*detector.modules, detector.layers)) {
    const bool is_disc = detector.layers[rows_.size()].is_disc();
    Row& row = rows_.emplace_back(Row{is_disc});
    for (const Module* module : modules) {
      row.modules.emplace_back(is_disc ? std::hypot(module->centre[0], module->centre[1]) : module->centre[2], module);
      for (const auto& [u, v] : detector.modules->sensor_of(*module).outline)
        row.half_diagonal = std::max<double>(row.half_diagonal, std::sqrt(u * u + v * v));
    }
    std::ranges::sort(row.modules);
  }
}

std::vector<const Module*> ModuleRows::near(int layer, const Vector3& at, double slide) const {
  const Row& row = rows_[layer];
  const double reach = row.half_diagonal + slide;
  const double place = row.is_disc ? std::hypot(at[0], at[1]) : at[2];
  std::vector<const Module*> found;
  for (auto next =
           std::ranges::lower_bound(row.modules, place - reach, {}, [](const auto& entry) { return entry.first; });
       next != row.modules.end() && next->first < place + reach; ++next) {
    const auto [x, y, z] = from_centre(*next->second, at);
    if (x * x + y * y + z * z < reach * reach) found.push_back(next->second);
  }
  return found;
}

/// Seen from inside, the corners go once round.
bool is_within(const Sensor& sensor, double u, double v) {
  const auto seen = [&](const LocalPoint& corner) { return std::complex(corner[0] - u, corner[1] - v); };
  double angle = 0;
  LocalPoint before = sensor.outline.back();
  for (const LocalPoint& corner : sensor.outline)
    angle += std::arg(seen(corner) * std::conj(seen(std::exchange(before, corner))));
  return std::abs(angle) > 1;
}

}  // namespace sagitta::simulation
