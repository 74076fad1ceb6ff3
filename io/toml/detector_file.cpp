#include "io/toml/detector_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <tuple>

#include "common/event/errors.hpp"
#include "common/event/limits.hpp"
#include "common/event/units.hpp"
#include "common/system/printable.hpp"
#include "io/toml/module_sections.hpp"
#include "io/toml/suggest.hpp"
#include "io/toml/toml_section.hpp"

namespace sagitta {
namespace {

constexpr Range kCoordinate{-limits::kLength, limits::kLength};
constexpr Range kRadius{1, limits::kLength};
constexpr Range kBeamOffset{-100, 100};
constexpr Range kResolution{1e-4F, 1000};

Field read_field(const TomlSection& section, bool has_target) {
  const std::string_view first = has_target ? "dipole_z" : "solenoid_half_length";
  const std::string_view second = has_target ? "dipole_width" : "solenoid_radius";
  for (const char* key : {"dipole_z", "dipole_width"}) {
    if (!has_target && section.has(key)) section.fail(key, "needs a [target]");
  }
  if (has_target && section.has("solenoid_z")) section.fail("solenoid_z", "needs a [beam]");
  section.allow_only({"tesla", "map", first, second, "solenoid_z"});
  const float tesla = section.number("tesla", {-limits::kTesla, limits::kTesla});
  if (!section.has(first) && !section.has(second) && !section.has("solenoid_z"))
    return Field(tesla, has_target ? 1 : 2);
  if (has_target) return Field::dipole(tesla, section.number(first, kCoordinate), section.number(second, kRadius));
  return Field::solenoid(tesla, section.number(first, kRadius), section.number(second, kRadius),
                         section.number("solenoid_z", kCoordinate, 0));
}

BeamSpot read_beam(const TomlSection& section, float usual_length, Range offset) {
  section.allow_only({"x", "y", "z", "sigma_xy", "sigma_z", "sigma_t"});
  return {section.number("x", offset, 0),
          section.number("y", offset, 0),
          section.number("z", kCoordinate, 0),
          section.number("sigma_xy", {0, 100}, 0.02F),
          section.number("sigma_z", {0, limits::kLength}, usual_length),
          section.number("sigma_t", {0, limits::kTime}, BeamSpot{}.sigma_t)};
}

std::pair<float, float> read_extent(const TomlSection& section, std::string_view key, Range range) {
  const auto extent = section.numbers(key, range);
  if (extent.size() != 2 || extent[1] - extent[0] < 1) section.fail(key, "must be [from, to], at least 1 mm apart");
  return {extent[0], extent[1]};
}

Layer read_body(const TomlSection& section, Layer::Shape shape) {
  Outline outline;
  for (const int axis : {0, 1}) {
    const std::string_view key = axis == 0 ? "x" : "y";
    if (section.has(key)) std::tie(outline.low[axis], outline.high[axis]) = read_extent(section, key, kCoordinate);
  }
  Layer layer{.shape = shape,
              .low = -1,
              .high = 1,
              .thickness = section.number("thickness", {0, 500}, 0),
              .efficiency = kUsualEfficiency,
              .outline = outline};
  read_response(section, layer);
  return layer;
}

void read_side(const TomlSection& section, Outline& outline) {
  section.allow_only({"degrees", "from"});
  const float azimuth = section.number("degrees", {-360, 360}) * kPi / 180;
  outline.facing = {std::cos(azimuth), std::sin(azimuth)};
  outline.least_facing = section.number("from", kCoordinate);
}

Layer read_round_layer(const TomlSection& section, Layer::Shape shape, bool measures_z) {
  const bool is_disc = shape == Layer::Shape::kDisc;
  const std::string_view extent_key = is_disc ? "r" : "z";
  std::vector<std::string_view> keys{
      is_disc ? "z" : "radius", extent_key, "thickness", "resolution", "material", "efficiency", "time_resolution"};
  if (is_disc) keys.insert(keys.end(), {"x", "y", "side"});
  section.allow_only(keys);
  Layer layer = read_body(section, shape);
  if (section.has("side")) read_side(section.table("side"), layer.outline);
  if (measures_z)
    std::tie(layer.low, layer.high) =
        read_extent(section, extent_key, is_disc ? Range{0, limits::kLength} : kCoordinate);
  if (layer.is_live() || section.has("resolution")) {
    const TomlSection resolution = section.table("resolution");
    resolution.allow_only({"rphi", "r", "z"});
    layer.sigma_rphi = resolution.number("rphi", kResolution);
    layer.sigma_r = is_disc ? resolution.number("r", kResolution) : resolution.number("r", {0, kResolution.high}, 0);
    layer.sigma_z =
        is_disc || !measures_z ? resolution.number("z", {0, kResolution.high}, 0) : resolution.number("z", kResolution);
  }
  // Without z every hit is at 0; any error serves, and 1 mm keeps the filter's numbers tame.
  if (!measures_z) layer.sigma_z = 1;
  return layer;
}

void read_strips(const TomlSection& section, Layer& layer) {
  section.allow_only({"degrees", "resolution", "sensor"});
  const auto degrees = section.numbers("degrees", {-90, 90});
  if (degrees.size() != 2 || std::abs(std::remainder(degrees[1] - degrees[0], 180.0F)) < 0.1F)
    section.fail("degrees", "must be the two sides' angles to the y axis, at least 0.1 apart");
  const auto sensor = section.numbers("sensor", kRadius);
  if (sensor.size() != 2) section.fail("sensor", "must be a sensor's size along x and y");
  const float front = degrees[0] * kPi / 180;
  const float back = degrees[1] * kPi / 180;
  layer.strips = {{front, back}, section.number("resolution", kResolution), {sensor[0], sensor[1]}};
  const float variance = std::pow(layer.strips.resolution / std::sin(back - front), 2.0F);
  layer.var_x = variance * (std::sin(front) * std::sin(front) + std::sin(back) * std::sin(back));
  layer.var_y = 2 * variance - layer.var_x;
  layer.cov_xy = -variance * (std::sin(2 * front) + std::sin(2 * back)) / 2;
}

Layer read_plane(const TomlSection& section, bool has_target) {
  section.allow_only(
      {"z", "x", "y", "r", "thickness", "resolution", "strips", "material", "efficiency", "time_resolution"});
  Layer layer = read_body(section, Layer::Shape::kDisc);
  if (!section.has("r") && !(section.has("x") && section.has("y"))) section.fail("r", "is needed, or else x and y");
  const auto [low, high] = std::pair(layer.outline.low, layer.outline.high);
  const auto [inner, outer] =
      section.has("r") ? read_extent(section, "r", {0, limits::kLength}) : std::pair(0.0F, Outline::kOpen);
  layer.low = std::max(inner, std::hypot(std::clamp(0.0F, low[0], high[0]), std::clamp(0.0F, low[1], high[1])));
  layer.high = std::min(outer, std::hypot(std::max(-low[0], high[0]), std::max(-low[1], high[1])));
  if (layer.high - layer.low < 0.1F) section.fail("r", "leaves nothing of the plane's x and y");

  layer.var_x = layer.var_y = 1;
  if (section.has("strips")) {
    if (!has_target) section.fail("strips", "needs a [target]");
    if (section.has("resolution")) section.fail("resolution", "follows from the strips, and must be left out");
    read_strips(section.table("strips"), layer);
  } else if (layer.is_live() || section.has("resolution")) {
    const TomlSection resolution = section.table("resolution");
    resolution.allow_only({"x", "y"});
    layer.var_x = std::pow(resolution.number("x", kResolution), 2.0F);
    layer.var_y = std::pow(resolution.number("y", kResolution), 2.0F);
  }
  layer.sigma_rphi = layer.sigma_r = std::sqrt(std::max(layer.var_x, layer.var_y));
  return layer;
}

/// A section gives one layer for each of its positions.
void place_layers(const TomlSection& section, Layer layer, Detector& detector) {
  std::vector<Layer>& layers = detector.layers;
  const std::string_view key = layer.is_disc() ? "z" : "radius";
  for (const float position : section.numbers(key, layer.is_disc() ? kCoordinate : kRadius)) {
    layer.position = position;
    const auto coincides = [&](const Layer& other) {
      return other.shape == layer.shape && other.position == position && other.low < layer.high &&
             layer.low < other.high;
    };
    if (std::ranges::any_of(layers, coincides)) section.fail(key, fmt::format("puts a second layer at {}", position));
    if (detector.has_target && position < detector.beam.z + 1) section.fail(key, "must lie behind the target");
    if (std::ssize(layers) == limits::kLayers)
      section.fail(key, fmt::format("passes the limit of {} layers", limits::kLayers));
    layers.push_back(layer);
  }
}

}  // namespace

Detector parse_detector(const DetectorText& file) {
  const SplitDetectorText text(file.name, file.toml);
  const toml::table document = parse_toml(file.name, text.toml);
  const TomlSection top(document, file.name);
  top.require_format(kDetectorFormat);
  top.allow_only({"format", "name", "description", "dimensions", "field", "beam", "target", "barrel", "endcap", "plane",
                  "modules", "sensor", "layer"});
  Detector detector;
  detector.name = printable(top.text("name", std::filesystem::path(file.name).stem().string()));
  detector.description = printable(top.text("description", ""), 200);
  const float dimensions = top.number("dimensions", {2, 3}, 3);
  if (dimensions != 2 && dimensions != 3) top.fail("dimensions", "must be 2 or 3");
  detector.measures_z = dimensions == 3;
  detector.has_target = top.has("target");
  for (const char* key : {"beam", "barrel", "endcap"}) {
    if (detector.has_target && top.has(key))
      top.fail(key, "does not go with a [target], which has [[plane]]s behind it");
  }
  for (const char* key : {"target", "endcap", "plane", "modules"}) {
    if (!detector.measures_z && top.has(key)) top.fail(key, "needs dimensions = 3");
  }
  detector.field = read_field(top.table("field"), detector.has_target);
  detector.needs_field_map = top.table("field").has("map");
  detector.beam = detector.has_target ? read_beam(top.table("target"), 0.1F, kCoordinate)
                                      : read_beam(top.table_or_empty("beam"), 55, kBeamOffset);
  if (!detector.measures_z) detector.beam.z = detector.beam.sigma_z = 0;
  for (const auto& section : top.tables("barrel"))
    place_layers(section, read_round_layer(section, Layer::Shape::kBarrel, detector.measures_z), detector);
  for (const auto& section : top.tables("endcap"))
    place_layers(section, read_round_layer(section, Layer::Shape::kDisc, true), detector);
  for (const auto& section : top.tables("plane"))
    place_layers(section, read_plane(section, detector.has_target), detector);
  if (top.has("modules") || top.has("sensor") || top.has("layer"))
    read_modules(top, file.name, text.table, {.efficiency = kUsualEfficiency}, detector);
  if (!detector.measures_z && detector.measures_time())
    top.fail("dimensions", "must be 3 for layers with a time_resolution");
  if (detector.layers.empty())
    throw SettingsError(fmt::format("{}: there is no [[barrel]], [[endcap]], [[plane]] or [modules]", file.name));
  return detector;
}

std::string field_map_named_in(const DetectorText& file) {
  const toml::table document = parse_toml(file.name, SplitDetectorText(file.name, file.toml).toml);
  const std::string map = TomlSection(document, file.name).table_or_empty("field").text("map", "");
  return map.empty() ? map : (std::filesystem::path(file.name).parent_path() / map).string();
}

const DetectorText& built_in_detector(std::string_view name) {
  std::vector<std::string_view> names;
  for (const DetectorText& detector : built_in_detectors()) {
    if (detector.name == name) return detector;
    names.push_back(detector.name);
  }
  throw SettingsError(fmt::format("there is no detector '{}'{}. Give a file or one of: {}", printable(name, 200),
                                  did_you_mean(name, names), fmt::join(names, ", ")));
}

std::string load_detector_text(const std::string& name_or_path) {
  const bool is_built_in = std::ranges::contains(built_in_detectors(), name_or_path, &DetectorText::name);
  std::error_code ignored;
  if (is_built_in || !std::filesystem::exists(name_or_path, ignored))
    return std::string(built_in_detector(name_or_path).toml);
  return read_toml_text(name_or_path, limits::kDetectorBytes);
}

}  // namespace sagitta
