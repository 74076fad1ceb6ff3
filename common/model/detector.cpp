#include "common/model/detector.hpp"

#include <fmt/core.h>

#include "common/model/errors.hpp"
#include "common/model/limits.hpp"

namespace sagitta {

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
        "the field map must reach to both sides of the beam in x and in y; write out a half or quarter map whole");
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
