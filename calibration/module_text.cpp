#include "calibration/module_text.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

namespace sagitta::calibration {
namespace {

std::string outline_text(const std::vector<LocalPoint>& outline) {
  if (outline.size() == 4 && outline == trapezoid(outline[1][0], outline[2][0], outline[2][1])) {
    return outline[1][0] == outline[2][0]
               ? fmt::format("rectangle = [{:.6g}]\n", fmt::join(outline[2], ", "))
               : fmt::format("trapezoid = [{:.6g}, {:.6g}]\n", outline[1][0], fmt::join(outline[2], ", "));
  }
  std::array<std::vector<float>, 2> coordinates;
  for (const LocalPoint& corner : outline) coordinates[0].push_back(corner[0]), coordinates[1].push_back(corner[1]);
  return fmt::format("polygon = {{ u = [{:.6g}], v = [{:.6g}] }}\n", fmt::join(coordinates[0], ", "),
                     fmt::join(coordinates[1], ", "));
}

std::string layers_text(const Detector& detector) {
  std::map<std::string, std::vector<const Layer*>> alike;
  for (const Layer& layer : detector.layers) {
    if (layer.number == 0) continue;
    alike[fmt::format("material = {:.4f}\nsupport_depth = {:.1f}\nefficiency = {:.2f}\n{}", layer.material,
                      layer.support_depth, layer.efficiency,
                      layer.sigma_time > 0 ? fmt::format("time_resolution = {:.4g}  # ns\n", layer.sigma_time) : "")]
        .push_back(&layer);
  }
  std::string text;
  for (const auto& [keys, layers] : alike) {
    std::vector<int> numbers;
    std::vector<std::string> places;
    for (const Layer* layer : layers) {
      numbers.push_back(layer->number);
      places.push_back(fmt::format("{} = {:.0f}", layer->is_disc() ? 'z' : 'r', layer->position));
    }
    text +=
        fmt::format("\n[[layer]]  # at {}\nnumber = [{}]\n{}", fmt::join(places, ", "), fmt::join(numbers, ", "), keys);
  }
  return text;
}

/// Axes that a file has as 6e-17 would take most of the table's room.
Triple tidy(Triple vector) {
  for (float& part : vector) part = std::abs(part) < 1e-9F ? 0 : part;
  return vector;
}

}  // namespace

std::string sensor_text(const Sensor& sensor) {
  std::string text = outline_text(sensor.outline);
  if (sensor.thickness > 0) text += fmt::format("thickness = {:.6g}\n", sensor.thickness);
  if (sensor.pitch[0] > 0)
    text += fmt::format("pitch = [{}]\n", fmt::join(std::span(sensor.pitch).first(sensor.pitch[1] > 0 ? 2 : 1), ", "));
  if (sensor.channels[0] > 0)
    text += fmt::format("channels = [{}]\norigin = [{}]\n", fmt::join(sensor.channels, ", "),
                        fmt::join(sensor.origin, ", "));
  if (sensor.is_digital) text += "digital = true\n";
  return text +
         fmt::format("resolution = {{ u = [{:.4g}]{} }}\n", fmt::join(sensor.resolution[0], ", "),
                     sensor.has_strips() ? "" : fmt::format(", v = [{:.4g}]", fmt::join(sensor.resolution[1], ", ")));
}

std::string modules_text(const Detector& detector) {
  const ModuleTable& table = *detector.modules;
  std::string text = layers_text(detector);
  for (const Sensor& sensor : table.sensors)
    text += fmt::format("\n[[sensor]]\nname = \"{}\"\n{}", sensor.name, sensor_text(sensor));
  text +=
      "\n[modules]  # set live to 0 for a dead one\ntable = "
      "'''\ngeometry_id,layer,sensor,live,cx,cy,cz,ux,uy,uz,vx,vy,vz\n";
  for (const Module& module : table.modules) {
    fmt::format_to(std::back_inserter(text), "{},{},{},{:d},{},{},{}\n", module.id, module.layer,
                   table.sensor_of(module).name, module.is_live, fmt::join(tidy(module.centre), ","),
                   fmt::join(tidy(module.u), ","), fmt::join(tidy(module.v), ","));
  }
  return text + "'''\n";
}

}  // namespace sagitta::calibration
