#include "calibration/infer_advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "calibration/infer_layers.hpp"
#include "common/detector/layer_index.hpp"
#include "common/event/limits.hpp"

namespace sagitta::calibration {
namespace {

constexpr std::size_t kFewestLayers = 3;

struct Coverage {
  std::size_t hits = 0;
  std::size_t on_layers = 0;
  Triple low{INFINITY, INFINITY, INFINITY};
  Triple high{-INFINITY, -INFINITY, -INFINITY};

  Coverage(const Detector& detector, std::span<const Hits> events) {
    const LayerIndex index(detector.layers);
    for (const Hits& event : events) {
      for (std::size_t hit = 0; hit < event.size(); ++hit, ++hits) {
        const Triple at{event.x[hit], event.y[hit], event.z[hit]};
        on_layers += index.layer_at({std::hypot(at[0], at[1]), at[2]}) != LayerIndex::kNone ? 1 : 0;
        for (int axis = 0; axis < 3; ++axis)
          low[axis] = std::min(low[axis], at[axis]), high[axis] = std::max(high[axis], at[axis]);
      }
    }
  }

  [[nodiscard]] float reach() const { return std::max(-std::ranges::min(low), std::ranges::max(high)); }
};

bool works_with(std::span<const Hits> events, const std::function<Triple(const Triple&)>& change) {
  std::vector<Hits> changed(events.begin(), events.end());
  for (Hits& event : changed) {
    for (std::size_t hit = 0; hit < event.size(); ++hit) {
      const Triple at = change({event.x[hit], event.y[hit], event.z[hit]});
      event.x[hit] = at[0], event.y[hit] = at[1], event.z[hit] = at[2];
    }
  }
  return explains_hits(infer_layers(changed), changed);
}

std::string advice_for(const Coverage& coverage, std::span<const Hits> events) {
  // Trackers reach from 0.2 to 6 m along their longest axis, which leaves one unit to try.
  constexpr float kShortest = 200;
  constexpr float kLongest = 6000;
  for (const auto& [unit, in_mm] : {std::pair("cm", 10.0F), {"m", 1000.0F}, {"micrometres", 0.001F}}) {
    const auto convert = [factor = in_mm](const Triple& at) {
      return Triple{factor * at[0], factor * at[1], factor * at[2]};
    };
    if (coverage.reach() * in_mm > kShortest && coverage.reach() * in_mm < kLongest && works_with(events, convert))
      return fmt::format("They seem to be in {}: give them in mm", unit);
  }
  if (works_with(events, [](const Triple& at) { return Triple{at[1], at[2], at[0]}; }))
    return "The beam seems to run along x: name the columns x, y and z as z, x and y";
  if (works_with(events, [](const Triple& at) { return Triple{at[2], at[0], at[1]}; }))
    return "The beam seems to run along y: name the columns x, y and z as y, z and x";
  const float x = (coverage.low[0] + coverage.high[0]) / 2;
  const float y = (coverage.low[1] + coverage.high[1]) / 2;
  if (works_with(events, [&](const Triple& at) { return Triple{at[0] - x, at[1] - y, at[2]}; }))
    return fmt::format("The detector's axis seems to lie at x = {:.1f}, y = {:.1f} mm: subtract that from them", x, y);

  const char* by_hand = "write the file by hand, starting from 'sagitta detector show trackml'";
  constexpr std::size_t kPlenty = 5000;  // hits; a hundred for each layer of a large tracker
  if (coverage.hits < kPlenty)
    return fmt::format("Give more events, with {} hits or more in all, or {}", kPlenty, by_hand);
  return fmt::format("Tracks need {} layers or more. If the detector has them, {}", kFewestLayers, by_hand);
}

}  // namespace

bool explains_hits(const Detector& inferred, std::span<const Hits> events) {
  const Coverage coverage(inferred, events);
  return inferred.layers.size() >= kFewestLayers && inferred.layers.size() <= limits::kLayers &&
         coverage.reach() < limits::kLength && 10 * coverage.on_layers >= 9 * coverage.hits;
}

std::string why_no_detector(const Detector& inferred, std::span<const Hits> events) {
  const Coverage coverage(inferred, events);
  if (coverage.hits == 0) return "the events have no hits; give some that have";
  return fmt::format(
      "the hits show no detector: {} of {} lie on {} barrels and discs around the z axis, and they reach "
      "{:.4g} mm. {}",
      coverage.on_layers, coverage.hits, inferred.layers.size(), coverage.reach(), advice_for(coverage, events));
}

}  // namespace sagitta::calibration
