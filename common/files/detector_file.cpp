#include "common/files/detector_file.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "common/files/suggest.hpp"
#include "common/files/table_reader.hpp"
#include "common/files/toml_section.hpp"
#include "common/model/errors.hpp"
#include "common/model/limits.hpp"

namespace sagitta {
namespace {

constexpr Range kCoordinate{-limits::kLength, limits::kLength};
constexpr Range kRadius{1, limits::kLength};
constexpr Range kResolution{1e-4F, 1000};
constexpr float kUsualEfficiency = 0.97F;

Field read_field(const TomlSection& section) {
  section.allow_only({"tesla", "solenoid_half_length", "solenoid_radius"});
  const float tesla = section.number("tesla", {-limits::kTesla, limits::kTesla});
  if (!section.has("solenoid_half_length") && !section.has("solenoid_radius")) return Field(tesla);
  return Field::solenoid(tesla, section.number("solenoid_half_length", kRadius),
                         section.number("solenoid_radius", kRadius));
}

BeamSpot read_beam(const TomlSection& section) {
  section.allow_only({"x", "y", "z", "sigma_xy", "sigma_z"});
  constexpr Range kOffset{-100, 100};
  return {section.number("x", kOffset, 0), section.number("y", kOffset, 0), section.number("z", kCoordinate, 0),
          section.number("sigma_xy", {0, 100}, 0.02F), section.number("sigma_z", {0, limits::kLength}, 55)};
}

/// A section gives one layer for each of its positions.
void read_layers(const TomlSection& section, Layer::Shape shape, bool measures_z, std::vector<Layer>& layers) {
  const bool is_disc = shape == Layer::Shape::kDisc;
  const std::string_view position_key = is_disc ? "z" : "radius";
  const std::string_view extent_key = is_disc ? "r" : "z";
  section.allow_only({position_key, extent_key, "thickness", "resolution", "material", "efficiency"});
  Layer layer{.shape = shape, .low = -1, .high = 1};
  if (measures_z) {
    const auto extent = section.numbers(extent_key, is_disc ? Range{0, limits::kLength} : kCoordinate);
    if (extent.size() != 2 || extent[1] - extent[0] < 1)
      section.fail(extent_key, "must be [from, to], at least 1 mm apart");
    layer.low = extent[0];
    layer.high = extent[1];
  }
  layer.thickness = section.number("thickness", {0, 500}, 0);
  layer.material = section.number("material", {0, 1}, 0);
  layer.efficiency = section.number("efficiency", {0, 1}, kUsualEfficiency);
  layer.sigma_rphi = layer.sigma_r = layer.sigma_z = 0;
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
  for (const float position : section.numbers(position_key, is_disc ? kCoordinate : kRadius)) {
    layer.position = position;
    const auto coincides = [&](const Layer& other) {
      return other.shape == shape && other.position == position && other.low < layer.high && layer.low < other.high;
    };
    if (std::ranges::any_of(layers, coincides))
      section.fail(position_key, fmt::format("puts a second layer at {}", position));
    if (std::ssize(layers) == limits::kLayers)
      section.fail(position_key, fmt::format("passes the limit of {} layers", limits::kLayers));
    layers.push_back(layer);
  }
}

}  // namespace

Detector parse_detector(const DetectorText& file) {
  const toml::table document = parse_toml(file.name, file.toml);
  const TomlSection top(document, file.name);
  top.require_format(kDetectorFormat);
  top.allow_only({"format", "name", "description", "dimensions", "field", "beam", "barrel", "endcap"});
  Detector detector;
  detector.name = printable(top.text("name", std::filesystem::path(file.name).stem().string()));
  detector.description = printable(top.text("description", ""), 200);
  const float dimensions = top.number("dimensions", {2, 3}, 3);
  if (dimensions != 2 && dimensions != 3) top.fail("dimensions", "must be 2 or 3");
  detector.measures_z = dimensions == 3;
  detector.field = read_field(top.table("field"));
  detector.beam = read_beam(top.table_or_empty("beam"));
  if (!detector.measures_z) {
    if (top.has("endcap")) top.fail("endcap", "needs dimensions = 3");
    detector.beam.z = detector.beam.sigma_z = 0;
  }
  for (const auto& section : top.tables("barrel"))
    read_layers(section, Layer::Shape::kBarrel, detector.measures_z, detector.layers);
  for (const auto& section : top.tables("endcap"))
    read_layers(section, Layer::Shape::kDisc, detector.measures_z, detector.layers);
  if (detector.layers.empty()) throw SettingsError(fmt::format("{}: there is no [[barrel]] or [[endcap]]", file.name));
  return detector;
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
  const bool is_built_in = std::ranges::count(built_in_detectors(), name_or_path, &DetectorText::name) > 0;
  std::error_code ignored;
  if (is_built_in || !std::filesystem::exists(name_or_path, ignored))
    return std::string(built_in_detector(name_or_path).toml);
  return read_toml_text(name_or_path);
}

}  // namespace sagitta
