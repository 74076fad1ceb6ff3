#include "calibration/infer_outlines.hpp"

#include <algorithm>
#include <cmath>
#include <complex>

#include "common/event/units.hpp"

namespace sagitta::calibration {
namespace {

/// A hit's x and y.
using Across = std::complex<float>;

/// Discs of one size that face the same way.
struct Side {
  Across facing;
  std::vector<Layer*> discs;
  std::vector<Across> hits;
};

std::vector<Across> hits_on(const Layer& disc, std::span<const Hits> events) {
  std::vector<Across> own;
  for (const Hits& hits : events) {
    for (std::size_t hit = 0; hit < hits.size(); ++hit) {
      if (std::abs(hits.z[hit] - disc.position) <= disc.thickness / 2 + 0.1F)
        own.emplace_back(hits.x[hit], hits.y[hit]);
    }
  }
  return own;
}

float least_along(std::span<const Across> hits, Across direction) {
  float least = INFINITY;
  for (const Across hit : hits) least = std::min(least, (hit * std::conj(direction)).real());
  return least;
}

/// The box around the hits, and the line that cuts most from the far side of the beam.
Outline outline_of(const Side& side) {
  constexpr float kMargin = 0.2F;  // mm
  const auto edge = [&](Across direction) { return least_along(side.hits, direction) - kMargin; };
  Outline outline{{edge({1, 0}), edge({0, 1})}, {1 - edge({-1, 0}), 1 - edge({0, -1})}};
  const float radius = side.discs.front()->high;
  for (int degrees = 0; degrees < 360; ++degrees) {
    const Across direction = std::polar(1.0F, static_cast<float>(degrees) * kPi / 180);
    if (const float least = edge(direction); least > std::max(outline.least_facing, -radius / 2))
      outline.facing = {direction.real(), direction.imag()}, outline.least_facing = least;
  }
  return outline;
}

}  // namespace

void outline_discs(std::vector<Layer>& discs, std::span<const Hits> events) {
  std::vector<Side> sides;
  for (Layer& disc : discs) {
    const std::vector<Across> hits = hits_on(disc, events);
    Across facing;
    for (const Across hit : hits) facing += std::polar(1 / static_cast<float>(hits.size()), std::arg(hit));
    // The hits of a disc that is whole may be lopsided too, but do not leave its far side empty.
    if (hits.size() < kEnoughToTell || std::abs(facing) < kLopsided ||
        least_along(hits, facing / std::abs(facing)) < -disc.high / 2)
      continue;
    auto side = std::ranges::find_if(sides, [&](const Side& other) {
      return other.discs.front()->high == disc.high && std::abs(std::arg(facing / other.facing)) < kPi / 3;
    });
    if (side == sides.end()) side = sides.insert(side, {facing, {}, {}});
    side->discs.push_back(&disc);
    side->hits.insert(side->hits.end(), hits.begin(), hits.end());
  }
  for (const Side& side : sides) {
    const Outline outline = outline_of(side);
    for (Layer* disc : side.discs) disc->outline = outline;
  }
}

}  // namespace sagitta::calibration
