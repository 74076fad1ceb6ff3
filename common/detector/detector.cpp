#include "common/detector/detector.hpp"

#include <fmt/core.h>

#include "common/detector/field_checks.hpp"
#include "common/detector/field_completion.hpp"
#include "common/event/errors.hpp"
#include "common/event/limits.hpp"

namespace sagitta {

void Detector::set_field(Field chosen) {
  check_field(*this, chosen);
  field = chosen.map().bz.empty() ? std::move(chosen) : completed(*this, chosen.map());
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
