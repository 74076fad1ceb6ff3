#include "common/model/detector.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/model/errors.hpp"
#include "common/model/limits.hpp"

namespace sagitta {

namespace {

/// Beyond a map its edge's values hold, which is right only where they are weak.
void check_reach(const Detector& detector, const BoxMap& map) {
  constexpr float kWeak = 0.1F;
  constexpr float kSlack = 10;  // mm
  const auto strength_at = [&](float z) {
    const Triple field = map.at({detector.beam.x, detector.beam.y, z});
    return std::hypot(field[0], field[1], field[2]);
  };
  float strongest = 0;
  for (int node = 0; node < map.nodes[2]; ++node)
    strongest =
        std::max(strongest, strength_at(std::lerp(map.low[2], map.high[2],
                                                  static_cast<float>(node) / static_cast<float>(map.nodes[2] - 1))));
  const float last = std::ranges::max(detector.layers, {}, &Layer::position).position;
  if ((map.low[2] > detector.beam.z + kSlack && strength_at(map.low[2]) > kWeak * strongest) ||
      (map.high[2] < last - kSlack && strength_at(map.high[2]) > kWeak * strongest)) {
    throw SettingsError(
        fmt::format("the field map covers z = {} to {} and ends in a strong field, but tracks go from {} to {} mm; "
                    "extend it, in mm",
                    map.low[2], map.high[2], detector.beam.z, last));
  }
}

}  // namespace

void Detector::set_field(Field chosen) {
  if (!has_target && !chosen.box().values.empty()) {
    throw SettingsError(
        fmt::format("the field is not the same at every azimuth, as that of collider detector '{}' must be", name));
  }
  if (has_target && chosen.main_axis() == 2 && !chosen.is_zero()) {
    throw SettingsError(
        fmt::format("the field points along the beam, and that of fixed-target detector '{}' must "
                    "point across it; describe a solenoid's detector with [beam]",
                    name));
  }
  const BoxMap& box = chosen.box();
  if (!box.values.empty() &&
      !(box.low[0] < beam.x && beam.x < box.high[0] && box.low[1] < beam.y && beam.y < box.high[1]))
    throw SettingsError(
        "the field map must reach to both sides of the beam in x and in y; give it in mm, and write out a half or "
        "quarter map whole");
  if (!box.values.empty()) check_reach(*this, box);
  field = std::move(chosen);
}

void Search::check() const {
  if (!(min_pt >= limits::kLowestMinPt && min_pt <= limits::kHighestMinPt)) {
    throw SettingsError(fmt::format("--min-pt is {}; it must lie between {} and {} GeV", min_pt, limits::kLowestMinPt,
                                    limits::kHighestMinPt));
  }
  if (!(displaced_radius >= 1 && displaced_radius <= limits::kLength && displaced_impact >= 1 &&
        displaced_impact <= limits::kLength)) {
    throw SettingsError(
        fmt::format("--displaced-radius and --displaced-d0 must lie between 1 and {} mm", limits::kLength));
  }
}

}  // namespace sagitta
