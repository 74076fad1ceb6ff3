#include "common/detector/field_completion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/detector/field_checks.hpp"
#include "common/event/errors.hpp"

namespace sagitta {
namespace {

/// A map is a half if it reaches under this share as far to one side as to the other.
constexpr float kLopsided = 0.5F;

float z_step(const FieldMap& map) { return (map.z_max - map.z_min) / static_cast<float>(map.z_nodes - 1); }

/// Whether Br has one sign everywhere, but for rounding: a minus if the user has reversed an unsigned map.
bool has_one_sign(const FieldMap& map) {
  constexpr float kRounding = 1e-4F;  // of the largest Br
  const auto [least, most] = std::ranges::minmax(map.br);
  return std::min(-least, most) <= kRounding * std::max(-least, most);
}

/// By div B = 0, r Br = -d/dz of the integral of r Bz dr from the axis.
void restore_sign(FieldMap& map) {
  constexpr float kBaseline = 50;  // mm each way; Bz then changes by more than its last digit, and is still smooth
  const int reach = static_cast<int>(std::max(kBaseline / z_step(map), 1.0F));
  for (int row = 0; row < map.z_nodes; ++row) {
    const int before = std::max(row - reach, 0) * map.r_nodes;
    const int after = std::min(row + reach, map.z_nodes - 1) * map.r_nodes;
    double flux_gain = 0;
    for (int column = 1; column < map.r_nodes; ++column) {
      const double ring = column * (static_cast<double>(map.bz[after + column]) - map.bz[before + column]);
      const double gain = flux_gain + ring / 2;
      float& br = map.br[row * map.r_nodes + column];
      if (gain != 0) br = gain > 0 ? -std::abs(br) : std::abs(br);
      flux_gain += ring;
    }
  }
}

/// The half that a map has: `side` is 1 for that of positive z, or else -1. Distances count from `middle` into it.
struct Half {
  float side, start, end;

  Half(const FieldMap& map, float middle)
      : side(map.z_max - middle > middle - map.z_min ? 1 : -1),
        start(std::min(side * (map.z_min - middle), side * (map.z_max - middle))),
        end(std::max(side * (map.z_min - middle), side * (map.z_max - middle))) {}

  /// Whether the map reaches much less far to the other side than this.
  [[nodiscard]] bool falls_short_of(float distance) const { return -start < kLopsided * distance; }
};

/// Br is 0 in the middle of a coil, and grows in proportion to the distance from it.
bool is_centred(const Field& field, const Half& half, float radius) {
  constexpr float kOffCentre = 25;        // mm; a hundredth of a usual coil's half length
  constexpr float kNegligibleBr = 5e-4F;  // of Bz; good maps are measured to that
  const float start = std::max(half.start, 0.0F);
  const float step = z_step(field.map());
  const FieldValue first = field.at(radius, half.side * start);
  const float slope = (field.at(radius, half.side * (start + step)).br - first.br) / step;
  const float br_at_zero = std::abs(first.br - slope * start);
  // The further the line is drawn back, the less is known of its end.
  return br_at_zero <= std::max(std::abs(slope) * std::max(kOffCentre, start / 2), kNegligibleBr * std::abs(first.bz));
}

Field mirrored(const Field& field, const Half& half) {
  const FieldMap& given = field.map();
  const int steps = static_cast<int>(std::lround(2 * half.end / z_step(given)));
  FieldMap map{given.r_nodes, steps + 1, given.r_max, -half.end, half.end, {}, {}};
  for (int row = 0; row <= steps; ++row) {
    const float along = half.side * half.end * static_cast<float>(2 * row - steps) / static_cast<float>(steps);
    const float source = along >= half.start ? along : std::abs(along);
    // Br changes sign in the mirror, and passes through 0 in a gap between the halves.
    const float br_factor = along >= half.start ? 1 : along / std::max(source, half.start);
    for (int column = 0; column < map.r_nodes; ++column) {
      const float r = map.r_max * static_cast<float>(column) / static_cast<float>(map.r_nodes - 1);
      const FieldValue value = field.at(r, half.side * source);
      map.br.push_back(br_factor * value.br);
      map.bz.push_back(value.bz);
    }
  }
  return Field(std::move(map));
}

}  // namespace

Field completed(const Detector& detector, FieldMap map) {
  constexpr float kMostGap = 1.01F;  // steps between z = 0 and the first node
  if (has_one_sign(map)) restore_sign(map);
  Field field(std::move(map));
  const FieldMap& given = field.map();
  const TrackedVolume volume(detector);
  const auto tracks_reach = [&](const Half& half, float middle) {
    return half.side > 0 ? middle - volume.z_min : volume.z_max - middle;
  };

  const Half half(given, 0);
  if (half.falls_short_of(half.end) && -half.start <= tracks_reach(half, 0) && half.start <= kMostGap * z_step(given) &&
      is_centred(field, half, volume.radius)) {
    return mirrored(field, half);
  }
  const Half around_beam(given, detector.beam.z);
  if (around_beam.falls_short_of(std::min(around_beam.end, tracks_reach(around_beam, detector.beam.z))) &&
      !is_even(given)) {
    throw SettingsError(fmt::format(
        "the field map covers z = {} to {}, but tracks go from {} to {} mm. A half map is mirrored only if it starts "
        "within a step of z = 0 and its coil is centred there; write this one out whole",
        given.z_min, given.z_max, volume.z_min, volume.z_max));
  }
  return field;
}

}  // namespace sagitta
