#include "common/detector/field_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/event/errors.hpp"

namespace sagitta {
namespace {

constexpr float kWeak = 0.1F;  // of the strongest field
/// A magnet's field is seldom more than 2.5 times its detector's size, so in cm it has less than this share of it.
constexpr float kSmall = 0.25F;
constexpr float kEven = 0.01F;  // of the strongest field; about the momentum resolution of a tracker
constexpr float kMmPerCm = 10;

/// Where on the beam's line a dipole's field is strongest, and the first and last node at which it is not weak.
struct Profile {
  float strongest = 0, peak = 0, start = 0, end = 0;
};

float strength_at(const BoxMap& map, const BeamSpot& beam, float z) {
  const Triple field = map.at({beam.x, beam.y, z});
  return std::hypot(field[0], field[1], field[2]);
}

Profile profile_of(const BoxMap& map, const BeamSpot& beam) {
  const auto z_of = [&](int node) {
    return std::lerp(map.low[2], map.high[2], static_cast<float>(node) / static_cast<float>(map.nodes[2] - 1));
  };
  Profile profile;
  for (int node = 0; node < map.nodes[2]; ++node) {
    const float z = z_of(node);
    const float strength = strength_at(map, beam, z);
    if (strength > profile.strongest) profile = {strength, z, z, z};
    if (strength > kWeak * profile.strongest) profile.end = z;
  }
  for (int node = map.nodes[2] - 1; node >= 0; --node) {
    if (strength_at(map, beam, z_of(node)) > kWeak * profile.strongest) profile.start = z_of(node);
  }
  return profile;
}

/// The field in the middle of a collider, or the strongest on the beam's line behind a target.
float nominal_strength(const Detector& detector, const Field& field) {
  if (!field.box().values.empty()) return profile_of(field.box(), detector.beam).strongest;
  const Triple middle = field.at({0, 0, detector.beam.z});
  return std::hypot(middle[0], middle[1], middle[2]);
}

/// Tracks fit a field that is too strong by a factor as well as the true one, so only its value can tell.
void check_strength(const Detector& detector, const Field& field) {
  constexpr float kKilogaussPerTesla = 10;
  constexpr float kStrongestMagnet = 9;  // T; trackers have up to 5, and have been planned for 6
  constexpr float kAlike = 0.1F;
  constexpr float kActsUnitsPerTesla = 2.998e-4F;  // GeV / (e mm), as its getField returns
  constexpr float kStrengths = 4;                  // the ratio between trackers' magnets
  const float given = nominal_strength(detector, field);
  const float own = nominal_strength(detector, detector.field);
  const bool is_tenfold = std::abs(given / kKilogaussPerTesla - own) < kAlike * own;
  const bool is_in_acts_units =
      given > kActsUnitsPerTesla * own / kStrengths && given < kActsUnitsPerTesla * own * kStrengths;
  if (is_in_acts_units || is_tenfold || (given > kStrongestMagnet && given > 2 * own)) {
    throw SettingsError(fmt::format(
        "the field map seems to be in {}: it has {:.3g} on the beam's line, and detector '{}' has "
        "{:.3g} T. Give it in tesla; if it is, put that strength in the detector file too",
        is_in_acts_units ? "ACTS's own unit, 0.0002998 to the tesla" : "kilogauss", given, detector.name, own));
  }
}

/// Whether the field at the map's far edge along this axis differs from that at the beam.
bool varies_along(const BoxMap& map, const BeamSpot& beam, const Profile& profile, int axis, float edge) {
  return std::ranges::any_of(std::array{profile.start, profile.peak, profile.end}, [&](float z) {
    Triple point{beam.x, beam.y, z};
    const Triple middle = map.at(point);
    point[axis] = edge;
    const Triple outside = map.at(point);
    return std::hypot(outside[0] - middle[0], outside[1] - middle[1], outside[2] - middle[2]) >
           kEven * profile.strongest;
  });
}

/// A half map may start a few cells beyond the beam.
void check_both_sides(const Detector& detector, const BoxMap& map, const Profile& profile) {
  for (int axis = 0; axis < 2; ++axis) {
    const float beam = axis == 0 ? detector.beam.x : detector.beam.y;
    const auto [near, far] = std::minmax({beam - map.low[axis], map.high[axis] - beam});
    const bool lacks_low_side = beam - map.low[axis] < map.high[axis] - beam;
    float planes = 0;
    for (const Layer& layer : detector.layers) {
      const float outline = lacks_low_side ? beam - layer.outline.low[axis] : layer.outline.high[axis] - beam;
      planes = std::max(planes, std::min(layer.high, outline));
    }
    if (near <= 0 ||
        (2 * near < std::min(far, planes) &&
         varies_along(map, detector.beam, profile, axis, lacks_low_side ? map.high[axis] : map.low[axis]))) {
      throw SettingsError(
          "the field map must reach to both sides of the beam in x and in y; give it in mm, and write out a half or "
          "quarter map whole");
    }
  }
}

/// Whether the magnet is about a tenth as long as the one in the detector file.
bool is_a_tenth_as_long(const Detector& detector, const Profile& profile) {
  constexpr float kAlike = 0.3F;  // coarse grids give rough lengths
  if (detector.field.box().values.empty()) return false;
  const Profile own = profile_of(detector.field.box(), detector.beam);
  const float length = own.end - own.start;
  return std::abs(kMmPerCm * (profile.end - profile.start) - length) < kAlike * length;
}

/// Beyond a map its edge's values hold, which is right only where they are weak and the map is not simply in cm.
void check_reach(const Detector& detector, const BoxMap& map) {
  constexpr float kSlack = 10;  // mm
  const BeamSpot& target = detector.beam;
  const Layer last = std::ranges::max(detector.layers, {}, &Layer::position);
  const Profile profile = profile_of(map, target);
  check_both_sides(detector, map, profile);
  const auto is_strong = [&](float z) { return strength_at(map, target, z) > kWeak * profile.strongest; };
  const bool ends_early = map.high[2] < last.position - kSlack;
  if ((map.low[2] > target.z + kSlack && is_strong(map.low[2])) || (ends_early && is_strong(map.high[2]))) {
    throw SettingsError(
        fmt::format("the field map covers z = {} to {} and ends in a strong field, but tracks go from {} to {} mm; "
                    "extend it, in mm",
                    map.low[2], map.high[2], target.z, last.position));
  }
  if (profile.strongest == 0) return;

  // In cm the field shrinks towards the origin. That shows in z if the target is there, and else across the beam.
  const auto share_of_way = [&](float z) { return (z - target.z) / (last.position - target.z); };
  const float tracks_width = 2 * last.high * share_of_way(profile.peak);
  const float width = std::max(map.high[0] - map.low[0], map.high[1] - map.low[1]);
  if (ends_early && (share_of_way(profile.end) < kSmall || width < kSmall * tracks_width)) {
    throw SettingsError(fmt::format(
        "the field map seems to be in cm or m: it is {} wide and ends at z = {}, but tracks go from {} to {} mm "
        "and out to r = {:.0f}. Give it in mm; if it is, extend it to the last plane",
        width, map.high[2], target.z, last.position, last.high));
  }
  // The map of a whole hall covers the planes even so.
  const float first_plane = std::ranges::min(detector.layers, {}, &Layer::position).position;
  if ((share_of_way(profile.end) < kSmall && profile.end < first_plane) || is_a_tenth_as_long(detector, profile)) {
    throw SettingsError(fmt::format(
        "the field map seems to be in cm: its field is strong only from z = {:.0f} to {:.0f}, and the "
        "planes lie from {} to {} mm. Give it in mm; if it is, check its origin and the detector file's own field",
        profile.start, profile.end, first_plane, last.position));
  }
}

/// How far from the middle a coil's field keeps half its strength, within its map.
struct CoilSize {
  float radius = 0, half_length = 0;
};

CoilSize size_of(const Field& field, float middle) {
  const FieldMap& map = field.map();
  const float central = field.at(0, middle).bz;
  const auto is_inside = [&](float r, float z) { return 2 * field.at(r, z).bz * central >= central * central; };
  CoilSize size{map.r_max, 0};
  for (int node = map.r_nodes - 1; node > 0; --node) {
    const float r = map.r_max * static_cast<float>(node) / static_cast<float>(map.r_nodes - 1);
    if (!is_inside(r, middle)) size.radius = r;
  }
  const float step = (map.z_max - map.z_min) / static_cast<float>(map.z_nodes - 1);
  for (int node = 0; node < map.z_nodes; ++node) {
    const float z = map.z_min + step * static_cast<float>(node);
    // The field may halve anywhere before the next node.
    const float next = std::clamp(z + std::copysign(step, z - middle), map.z_min, map.z_max);
    if (is_inside(0, z)) size.half_length = std::max(size.half_length, std::abs(next - middle));
  }
  return size;
}

/// A tracker lies inside its coil. In cm the coil shrinks into the inner layers, though the map of a hall may still
/// cover them all.
void check_size(const Detector& detector, const Field& field) {
  constexpr CoilSize kLargestInCm{600, 700};  // CMS has 300 by 650, and the largest planned are 500 in radius
  constexpr float kWellInside = 0.75F;        // of the layers' radius
  const FieldMap& map = field.map();
  if (is_even(map)) return;
  const TrackedVolume volume(detector);
  const float length = std::max(detector.beam.z - volume.z_min, volume.z_max - detector.beam.z);
  const CoilSize coil = size_of(field, detector.beam.z);
  const bool is_narrow = coil.radius < std::min({map.r_max, kLargestInCm.radius, kWellInside * volume.radius});
  const bool is_short = coil.half_length < std::min(kLargestInCm.half_length, kSmall * length);
  const bool is_small = detector.measures_z ? 2 * coil.radius < volume.radius && 2 * coil.half_length < length
                                            : coil.radius < kSmall * volume.radius;
  if (is_narrow || is_short || is_small) {
    throw SettingsError(fmt::format(
        "the field map seems to be in cm or m: it or its field ends at r = {:.4g} and {:.4g} along z, but the "
        "layers reach r = {} mm. Give it in mm; if it is, extend it",
        coil.radius, coil.half_length, volume.radius));
  }
}

}  // namespace

TrackedVolume::TrackedVolume(const Detector& detector) : z_min(detector.beam.z), z_max(detector.beam.z) {
  for (const Layer& layer : detector.layers) {
    radius = std::max(radius, layer.is_disc() ? layer.high : layer.position);
    if (!detector.measures_z) continue;
    z_min = std::min(z_min, layer.is_disc() ? layer.position : layer.low);
    z_max = std::max(z_max, layer.is_disc() ? layer.position : layer.high);
  }
}

bool is_even(const FieldMap& map) {
  const auto [least, most] = std::ranges::minmax(map.bz);
  return most - least <= kEven * std::max(-least, most);
}

void check_field(const Detector& detector, const Field& field) {
  const bool is_box = !field.box().values.empty();
  if (!detector.has_target && is_box) {
    throw SettingsError(
        fmt::format("the field of collider detector '{}' must point along z and be the same at every azimuth; give a "
                    "map in r and z",
                    detector.name));
  }
  if (detector.has_target && field.main_axis() == 2 && !field.is_zero()) {
    throw SettingsError(
        fmt::format("the field points along the beam, and that of fixed-target detector '{}' must "
                    "point across it; describe a solenoid's detector with [beam]",
                    detector.name));
  }
  if (!field.is_uniform()) check_strength(detector, field);
  if (is_box) check_reach(detector, field.box());
  if (!field.map().bz.empty()) check_size(detector, field);
}

}  // namespace sagitta
