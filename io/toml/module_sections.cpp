#include "io/toml/module_sections.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "common/detector/module_layers.hpp"
#include "common/event/errors.hpp"
#include "common/event/limits.hpp"
#include "common/system/printable.hpp"
#include "io/csv/table_reader.hpp"

namespace sagitta {
namespace {

constexpr Range kLocalCoordinate{-limits::kLength, limits::kLength};
constexpr Range kSensorLength{1e-4F, limits::kLength};
constexpr int kHighestLayerNumber = 1'000'000;

std::vector<float> read_list(const TomlSection& section, std::string_view key, Range range, std::size_t fewest,
                             std::size_t most, std::string_view meaning) {
  std::vector<float> values = section.numbers(key, range);
  if (values.size() < fewest || values.size() > most) section.fail(key, fmt::format("must be {}", meaning));
  return values;
}

std::vector<LocalPoint> read_outline(const TomlSection& section) {
  if (std::ranges::count_if(std::array{"rectangle", "trapezoid", "polygon"},
                            [&](const char* key) { return section.has(key); }) != 1)
    section.fail("rectangle", "is needed, or else trapezoid or polygon, but only one of them");
  if (section.has("rectangle")) {
    const auto half = read_list(section, "rectangle", kSensorLength, 2, 2, "the half lengths along u and v");
    return trapezoid(half[0], half[0], half[1]);
  }
  if (section.has("trapezoid")) {
    const auto half = read_list(section, "trapezoid", kSensorLength, 3, 3,
                                "the half lengths along u at the lowest and at the highest v, and that along v");
    return trapezoid(half[0], half[1], half[2]);
  }
  const TomlSection polygon = section.table("polygon");
  polygon.allow_only({"u", "v"});
  const auto u = read_list(polygon, "u", kLocalCoordinate, 3, limits::kCorners,
                           fmt::format("a list for 3 to {} corners", limits::kCorners));
  const auto v = read_list(polygon, "v", kLocalCoordinate, u.size(), u.size(), "as long as u");
  std::vector<LocalPoint> corners;
  float area = 0;
  for (std::size_t corner = 0; corner < u.size(); ++corner) {
    corners.push_back({u[corner], v[corner]});
    area += u[corner] * v[(corner + 1) % u.size()] - v[corner] * u[(corner + 1) % u.size()];
  }
  if (area == 0) section.fail("polygon", "has no area; list its corners in turn");
  return corners;
}

void read_grid(const TomlSection& section, Sensor& sensor) {
  const auto pitch =
      read_list(section, "pitch", kSensorLength, 1, 2, "that along u and v, or for strips along u alone");
  const auto given = [&](const char* key, Range range) {
    return section.has(key) ? read_list(section, key, range, pitch.size(), 2, "a number for each pitch")
                            : std::vector<float>();
  };
  const auto channels = given("channels", {1, limits::kChannels});
  const auto origin = given("origin", kLocalCoordinate);
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const auto [low, high] = sensor.extent(static_cast<int>(axis));
    sensor.pitch[axis] = axis < pitch.size() ? pitch[axis] : high - low;
    if (axis < pitch.size()) sensor.resolution[axis] = resolution_of_pitch(pitch[axis]);
    const float count =
        axis < channels.size() ? channels[axis] : std::max(std::round((high - low) / sensor.pitch[axis]), 1.0F);
    if (count != std::floor(count)) section.fail("channels", "must be whole numbers");
    sensor.channels[axis] = count <= limits::kChannels ? static_cast<int>(count) : 0;
    sensor.origin[axis] = axis < origin.size() ? origin[axis] : (low + high - count * sensor.pitch[axis]) / 2;
  }
  if (std::ranges::min(sensor.channels) == 0) sensor.channels = {};
}

Sensor read_sensor(const TomlSection& section) {
  section.allow_only({"name", "rectangle", "trapezoid", "polygon", "thickness", "pitch", "channels", "origin",
                      "digital", "resolution"});
  Sensor sensor{.name = section.text("name", ""),
                .outline = read_outline(section),
                .thickness = section.number("thickness", {0, limits::kSensorThickness}, 0),
                .is_digital = section.flag("digital")};
  if (section.has("pitch") || section.has("channels") || section.has("origin")) read_grid(section, sensor);
  if (!section.has("resolution") && section.has("pitch")) return sensor;
  if (!section.has("resolution")) section.fail("resolution", "is needed, or else pitch");
  const TomlSection resolution = section.table("resolution");
  resolution.allow_only({"u", "v"});
  const auto by_size = [&](const char* axis) {
    return read_list(resolution, axis, {1e-4F, 1000}, 1, limits::kClusterSizes,
                     "a number, or one for each size of cluster");
  };
  sensor.resolution = {by_size("u"), resolution.has("v") ? by_size("v") : std::vector<float>()};
  return sensor;
}

/// Returns whether the rows give their layers.
bool read_rows(TableReader& rows, const std::map<std::string, int, std::less<>>& sensor_named, ModuleTable& table) {
  std::array<int, 9> places{};
  std::ranges::transform(std::array{"cx", "cy", "cz", "ux", "uy", "uz", "vx", "vy", "vz"}, places.begin(),
                         [&](const char* name) { return rows.column(name); });
  const auto id = rows.find({"geometry_id"});
  const auto layer = rows.find({"layer"});
  const auto live = rows.find({"live"});
  const auto sensor = table.sensors.size() > 1 ? rows.column("sensor") : rows.find({"sensor"});
  table.has_ids = id.has_value();
  for (int place = 0; place < std::ssize(rows.header()); ++place) {
    if (std::ranges::contains(places, place) || place == id || place == layer || place == live || place == sensor ||
        rows.header()[place].empty())
      continue;
    rows.fail(fmt::format("there is no column '{}'; the optional ones are geometry_id, layer, sensor and live",
                          printable(rows.header()[place])));
  }
  const auto whole_within = [&](int place, int low, int high) {
    const std::int64_t value = rows.integer(place);
    if (value < low || value > high)
      rows.fail(fmt::format("{} is {}; it must be {} to {}", rows.header()[place], value, low, high));
    return static_cast<int>(value);
  };
  while (table.modules.size() <= limits::kModules && rows.next_row()) {
    Module& module = table.modules.emplace_back();
    for (int axis = 0; axis < 3; ++axis) {
      module.centre[axis] = rows.number(places[axis]);
      module.u[axis] = rows.number(places[3 + axis]);
      module.v[axis] = rows.number(places[6 + axis]);
    }
    module.id = id ? static_cast<std::uint64_t>(rows.integer(*id)) : table.modules.size();
    if (layer) module.layer = whole_within(*layer, 1, kHighestLayerNumber);
    if (live) module.is_live = whole_within(*live, 0, 1) == 1;
    if (!sensor) continue;
    const auto named = sensor_named.find(rows.text(*sensor));
    if (named == sensor_named.end())
      rows.fail(fmt::format("no [[sensor]] has the name '{}'", printable(rows.text(*sensor))));
    module.sensor = named->second;
  }
  return layer.has_value();
}

void read_layer_sections(const TomlSection& top, std::vector<Layer>& layers) {
  for (const TomlSection& section : top.tables("layer")) {
    section.allow_only({"number", "material", "support_depth", "efficiency", "time_resolution"});
    for (const float number : section.numbers("number", {1, kHighestLayerNumber})) {
      const auto layer =
          std::ranges::find_if(layers, [&](const Layer& one) { return static_cast<float>(one.number) == number; });
      if (layer == layers.end()) section.fail("number", fmt::format("is {}, and no module is in that layer", number));
      read_response(section, *layer);
      layer->support_depth = section.number("support_depth", {-500, 500}, layer->support_depth);
    }
  }
}

/// The place after the first line that reads table = and three quotes, however it is spaced.
std::size_t start_of_table(std::string_view text) {
  for (std::size_t start = 0; start < std::min(text.size(), limits::kTomlBytes);) {
    std::string opening;
    for (; start < text.size() && text[start] != '\n'; ++start) {
      if (text[start] != ' ' && text[start] != '\t' && opening.size() < 16)
        opening += static_cast<char>(std::tolower(text[start]));
      if ((opening == "table='''" || opening == R"(table=""")") && text[start - 1] == text[start] &&
          text[start - 2] == text[start])
        return start + 1;
    }
    ++start;
  }
  return std::string_view::npos;
}

}  // namespace

SplitDetectorText::SplitDetectorText(std::string_view file_name, std::string_view text) {
  if (text.size() > limits::kDetectorBytes)
    throw SettingsError(fmt::format("{}: it is larger than the limit of {} bytes", file_name, limits::kDetectorBytes));
  const std::size_t start = start_of_table(text);
  if (start == std::string_view::npos) {
    toml = text;
    return;
  }
  const std::size_t end = text.find(text.substr(start - 3, 3), start);
  if (end == std::string_view::npos)
    throw SettingsError(
        fmt::format("{}: its table of modules has no closing quotes; is the file cut short?", file_name));
  table = text.substr(start, end - start);
  toml.append(text.substr(0, start)).append(text.substr(end));
}

void read_response(const TomlSection& section, Layer& layer) {
  layer.material = section.number("material", {0, 1}, layer.material);
  layer.efficiency = section.number("efficiency", {0, 1}, layer.efficiency);
  layer.sigma_time = section.number("time_resolution", {0, 25}, layer.sigma_time);
}

void read_modules(const TomlSection& top, std::string_view file_name, std::optional<std::string_view> table,
                  Layer usual, Detector& detector) {
  const TomlSection section = top.table("modules");
  section.allow_only({"table", "material", "efficiency", "time_resolution"});
  if (!table) section.fail("table", "must start a line, with the rows below it between two '''");
  read_response(section, usual);
  ModuleTable modules;
  std::map<std::string, int, std::less<>> sensor_named;
  for (const TomlSection& sensor : top.tables("sensor")) {
    const std::string& name = modules.sensors.emplace_back(read_sensor(sensor)).name;
    if (!sensor_named.emplace(name, sensor_named.size()).second) sensor.fail("name", "is that of an earlier sensor");
  }
  if (modules.sensors.empty()) top.fail("modules", "needs a [[sensor]]");
  std::vector<Layer> layers;
  try {
    TableReader rows("the table of modules, from its opening quotes", bytes_of(*table), {{"cx", "cy", "cz"}});
    const bool has_layers = read_rows(rows, sensor_named, modules);
    modules.sort_and_check();
    if (!has_layers) group_into_layers(modules, detector.has_target);
    layers = layers_of(modules, detector.has_target, usual);
  } catch (const std::runtime_error& error) {
    throw SettingsError(fmt::format("{}: {}", file_name, error.what()));
  }
  read_layer_sections(top, layers);
  for (const Layer& layer : layers) {
    if (detector.has_target && layer.position - layer.thickness / 2 < detector.beam.z + 1)
      top.fail("modules", fmt::format("must lie behind the target, and those of layer {} do not", layer.number));
  }
  if (std::ranges::any_of(detector.layers, &Layer::is_live))
    top.fail("modules", "are the detector's only live parts; give its other layers efficiency = 0");
  if (std::ssize(detector.layers) + std::ssize(layers) > limits::kLayers)
    top.fail("modules", fmt::format("and the other layers pass the limit of {} layers", limits::kLayers));
  detector.layers.append_range(layers);
  detector.modules = std::make_shared<const ModuleTable>(std::move(modules));
}

}  // namespace sagitta
