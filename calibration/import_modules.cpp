#include "calibration/import_modules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "calibration/module_text.hpp"
#include "common/detector/hit_binder.hpp"
#include "common/detector/module_layers.hpp"
#include "common/event/limits.hpp"
#include "io/toml/detector_file.hpp"

namespace sagitta::calibration {
namespace {

// Guesses, for what neither the files nor the events tell.
constexpr float kUsualPitch = 0.05F;         // mm
constexpr float kUsualSupport = 0.015F;      // radiation lengths that hold and cool a collider's sensors
constexpr float kUsualSensor = 0.002F;       // and of a sensor
constexpr float kUsualTube = 0.005F;         // of a support tube
constexpr float kUsualBeamPipe = 0.0023F;    // 0.8 mm of beryllium, as at the LHC
constexpr float kUsualBeamPipeShare = 0.6F;  // of the first layer's radius

/// The axis along which the modules of a telescope stand.
std::optional<int> telescope_axis(const acts::Geometry& geometry) {
  constexpr float kLeastCosine = 0.5F;  // planes are often turned to share more charge
  for (const int axis : {2, 0, 1}) {
    if (std::ranges::all_of(geometry.modules, [&](const acts::ImportedModule& one) {
          return std::abs(one.module.normal()[axis]) > kLeastCosine && one.module.centre[axis] >= 0;
        }))
      return axis;
  }
  return std::nullopt;
}

void turn_to_z(acts::Geometry& geometry, int axis, const Remark& remark) {
  for (acts::ImportedModule& imported : geometry.modules) {
    for (Triple* vector : {&imported.module.centre, &imported.module.u, &imported.module.v})
      std::ranges::rotate(*vector, vector->begin() + axis + 1);
  }
  remark(
      fmt::format("the beam runs along {}, so the geometry's {} are the file's x, y and z. Measurements and cells suit "
                  "it as they are; rename the columns of global positions",
                  axis == 0 ? 'x' : 'y', axis == 0 ? "y, z and x" : "z, x and y"));
}

ModuleTable table_of(const acts::Geometry& geometry) {
  ModuleTable table;
  std::map<std::pair<int, std::string>, int> known;
  for (const acts::ImportedModule& imported : geometry.modules) {
    const int volume = is_acts_id(imported.module.id) ? volume_of(imported.module.id) : 0;
    const auto [sensor, is_new] = known.try_emplace({volume, sensor_text(imported.sensor)}, table.sensors.size());
    if (is_new) table.sensors.emplace_back(imported.sensor).name = fmt::format("s{}", sensor->second + 1);
    if (known.size() > limits::kImportedSensors)
      throw SettingsError(
          fmt::format("the modules have more than the limit of {} different sensors", limits::kImportedSensors));
    table.modules.emplace_back(imported.module).sensor = sensor->second;
  }
  table.sort_and_check();
  return table;
}

/// The root of the mean of the variances that are positive.
struct StatedError {
  double sum = 0;
  std::size_t hits = 0;

  void add(std::span<const float> variances, std::size_t hit) {
    if (!variances.empty() && variances[hit] > 0) sum += variances[hit], ++hits;
  }
  [[nodiscard]] float sigma() const {
    return hits > 0 ? static_cast<float>(std::sqrt(sum / static_cast<double>(hits))) : 0;
  }
};

/// Sensors that no event has hit take after one with the same outline. Returns, by layer, the stated errors in time.
std::map<int, StatedError> take_stated_errors(ModuleTable& table, std::span<const std::shared_ptr<const Hits>> events,
                                              std::vector<bool>& has_errors) {
  Detector rough{.name = "imported", .modules = std::make_shared<const ModuleTable>(table)};
  const HitBinder binder(rough);
  std::vector<std::array<StatedError, 2>> stated(table.sensors.size());
  std::map<int, StatedError> in_time;
  for (const std::shared_ptr<const Hits>& hits : events) {
    if (hits->var_local0.empty()) continue;
    const SharedHits bound = binder.bind(hits);
    for (std::size_t hit = 0; hit < bound.module.size(); ++hit) {
      const Module& module = table.modules[bound.module[hit]];
      stated[module.sensor][0].add(hits->var_local0, hit);
      stated[module.sensor][1].add(hits->var_local1, hit);
      in_time[module.layer].add(hits->var_time, hit);
    }
  }
  for (std::size_t index = 0; index < stated.size(); ++index) {
    Sensor& sensor = table.sensors[index];
    std::size_t source = index;
    for (std::size_t other = 0; other < stated.size() && stated[source][0].hits == 0; ++other) {
      if (table.sensors[other].outline == sensor.outline) source = other;
    }
    const auto& [along_u, along_v] = stated[source];
    if (has_errors[index] || along_u.hits == 0) continue;
    has_errors[index] = true;
    sensor.resolution = {std::vector{along_u.sigma()},
                         2 * along_v.hits > along_u.hits ? std::vector{along_v.sigma()} : std::vector<float>()};
  }
  return in_time;
}

/// Those that tracks cross on their way to a module, and a beam pipe if there is none.
std::vector<Layer> passive_tubes(std::vector<Layer> tubes, const std::vector<Layer>& layers) {
  float innermost = INFINITY;
  float outermost = 0;
  float half_length = 0;
  for (const Layer& layer : layers) {
    innermost = std::min(innermost, layer.is_disc() ? layer.low : layer.position - layer.thickness / 2);
    outermost = std::max(outermost, layer.is_disc() ? layer.high : layer.position);
    half_length = std::max(half_length, layer.is_disc() ? std::abs(layer.position) : std::max(-layer.low, layer.high));
  }
  std::erase_if(tubes, [&](const Layer& tube) {
    return tube.position < 1 || tube.position > outermost || tube.high < tube.low + 1;
  });
  const bool has_barrel = !std::ranges::all_of(layers, &Layer::is_disc);
  if (has_barrel && std::ranges::none_of(tubes, [&](const Layer& tube) { return tube.position < innermost; }))
    tubes.push_back(
        {.position = std::max(kUsualBeamPipeShare * innermost, 1.0F), .low = -half_length, .high = half_length});
  for (Layer& tube : tubes) tube.material = tube.position < innermost ? kUsualBeamPipe : kUsualTube;
  return tubes;
}

/// At the origin, where ACTS and detray start their particles, unless the first plane is there.
BeamSpot target_before(const std::vector<Layer>& layers) {
  const Layer first = std::ranges::min(layers, {}, &Layer::position);
  constexpr float kLeastDistance = 10;  // mm
  return {.z = std::min(first.position - first.thickness - kLeastDistance, 0.0F), .sigma_xy = 1, .sigma_z = 0.1F};
}

}  // namespace

ImportedDetector detector_of(acts::Geometry geometry, std::span<const std::shared_ptr<const Hits>> events,
                             const Remark& remark) {
  if (geometry.modules.empty()) throw SettingsError("the geometry has no module");
  ImportedDetector imported{{.name = "imported"}, true, true};
  Detector& detector = imported.detector;
  const std::optional<int> axis = telescope_axis(geometry);
  detector.has_target = axis.has_value();
  if (axis && axis != 2) turn_to_z(geometry, *axis, remark);
  std::ranges::sort(geometry.modules, {}, [](const acts::ImportedModule& one) { return one.module.id; });
  ModuleTable table = table_of(geometry);
  group_into_layers(table, detector.has_target);

  std::vector<bool> has_errors(table.sensors.size());
  for (std::size_t row = 0; row < table.modules.size(); ++row)
    has_errors[table.modules[row].sensor] = geometry.modules[row].has_errors;
  std::map<int, StatedError> in_time = take_stated_errors(table, events, has_errors);
  for (std::size_t index = 0; index < table.sensors.size(); ++index) {
    Sensor& sensor = table.sensors[index];
    imported.has_errors &= has_errors[index];
    if (!sensor.resolution[0].empty()) continue;
    imported.has_pitches = false;
    sensor.resolution.fill({resolution_of_pitch(kUsualPitch).front()});
  }

  detector.layers = layers_of(table, detector.has_target, {.efficiency = kUsualEfficiency});
  const auto modules = modules_by_layer(table, detector.layers);
  for (std::size_t index = 0; index < modules.size(); ++index) {
    Layer& layer = detector.layers[index];
    const acts::ImportedModule& first = geometry.modules[modules[index].front() - table.modules.data()];
    const float own = first.material > 0 ? first.material : first.sensor.thickness / kSiliconRadiationLength;
    layer.material = std::min((own > 0 ? own : kUsualSensor) + (detector.has_target ? 0 : kUsualSupport), 1.0F);
    layer.sigma_time = first.sigma_time > 0 ? first.sigma_time : in_time[layer.number].sigma();
  }
  detector.beam = detector.has_target ? target_before(detector.layers) : BeamSpot{.sigma_xy = 0.05F, .sigma_z = 55};
  if (!detector.has_target)
    std::ranges::copy(passive_tubes(geometry.tubes, detector.layers), std::back_inserter(detector.layers));
  detector.modules = std::make_shared<const ModuleTable>(std::move(table));
  return imported;
}

}  // namespace sagitta::calibration
