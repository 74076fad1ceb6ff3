#include "common/model/field_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/model/errors.hpp"

namespace sagitta {
namespace {

constexpr float kWeak = 0.1F;  // of the strongest field
/// A magnet's field is seldom more than 2.5 times its detector's size, so in cm it has less than this share of it.
constexpr float kSmall = 0.25F;

/// Where on the beam's line a dipole's field is strongest, and the last node at which it is not weak.
struct Profile {
  float strongest = 0, peak = 0, end = 0;
};

float strength_at(const BoxMap& map, const BeamSpot& beam, float z) {
  const Triple field = map.at({beam.x, beam.y, z});
  return std::hypot(field[0], field[1], field[2]);
}

Profile profile_of(const BoxMap& map, const BeamSpot& beam) {
  Profile profile;
  for (int node = 0; node < map.nodes[2]; ++node) {
    const float z = std::lerp(map.low[2], map.high[2], static_cast<float>(node) / static_cast<float>(map.nodes[2] - 1));
    const float strength = strength_at(map, beam, z);
    if (strength > profile.strongest) profile = {strength, z, z};
    if (strength > kWeak * profile.strongest) profile.end = z;
  }
  return profile;
}

/// Beyond a map its edge's values hold, which is right only where they are weak and the map is not simply in cm.
void check_reach(const Detector& detector, const BoxMap& map) {
  constexpr float kSlack = 10;  // mm
  const BeamSpot& target = detector.beam;
  if (!(map.low[0] < target.x && target.x < map.high[0] && map.low[1] < target.y && target.y < map.high[1])) {
    throw SettingsError(
        "the field map must reach to both sides of the beam in x and in y; give it in mm, and write out a half or "
        "quarter map whole");
  }
  const Layer last = std::ranges::max(detector.layers, {}, &Layer::position);
  const Profile profile = profile_of(map, target);
  const auto is_strong = [&](float z) { return strength_at(map, target, z) > kWeak * profile.strongest; };
  const bool ends_early = map.high[2] < last.position - kSlack;
  if ((map.low[2] > target.z + kSlack && is_strong(map.low[2])) || (ends_early && is_strong(map.high[2]))) {
    throw SettingsError(
        fmt::format("the field map covers z = {} to {} and ends in a strong field, but tracks go from {} to {} mm; "
                    "extend it, in mm",
                    map.low[2], map.high[2], target.z, last.position));
  }
  if (!ends_early || profile.strongest == 0) return;

  // In cm the field shrinks towards the origin. That shows in z if the target is there, and else across the beam.
  const auto share_of_way = [&](float z) { return (z - target.z) / (last.position - target.z); };
  const float tracks_width = 2 * last.high * share_of_way(profile.peak);
  const float width = std::max(map.high[0] - map.low[0], map.high[1] - map.low[1]);
  if (share_of_way(profile.end) < kSmall || width < kSmall * tracks_width) {
    throw SettingsError(
        fmt::format("the field map seems to be in cm: it is {} wide and ends at z = {}, but tracks go from {} to {} mm "
                    "and out to r = {:.0f}. Give it in mm; if it is, extend it to the last plane",
                    width, map.high[2], target.z, last.position, last.high));
  }
}

void check_reach(const Detector& detector, const FieldMap& map) {
  float radius = 0;
  float length = 0;
  for (const Layer& layer : detector.layers) {
    radius = std::max(radius, layer.is_disc() ? layer.high : layer.position);
    length = std::max(length, layer.is_disc() ? std::abs(layer.position) : std::max(-layer.low, layer.high));
  }
  const bool is_small =
      map.r_max < kSmall * radius && (!detector.measures_z || std::max(-map.z_min, map.z_max) < kSmall * length);
  // An even field is the same in any unit.
  const auto [least, most] = std::ranges::minmax(map.bz);
  if (is_small && most - least > kWeak * std::max(-least, most)) {
    throw SettingsError(
        fmt::format("the field map seems to be in cm: it ends at r = {} and z = {}, but the layers reach r = {} mm. "
                    "Give it in mm; if it is, extend it",
                    map.r_max, map.z_max, radius));
  }
}

}  // namespace

void check_field(const Detector& detector, const Field& field) {
  const bool is_box = !field.box().values.empty();
  if (!detector.has_target && is_box) {
    throw SettingsError(fmt::format(
        "the field is not the same at every azimuth, as that of collider detector '{}' must be", detector.name));
  }
  if (detector.has_target && field.main_axis() == 2 && !field.is_zero()) {
    throw SettingsError(
        fmt::format("the field points along the beam, and that of fixed-target detector '{}' must "
                    "point across it; describe a solenoid's detector with [beam]",
                    detector.name));
  }
  if (is_box) check_reach(detector, field.box());
  if (!field.map().bz.empty()) check_reach(detector, field.map());
}

}  // namespace sagitta
