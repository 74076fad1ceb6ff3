#include "calibration/detector_text.hpp"

#include <fmt/format.h>

#include "calibration/module_text.hpp"
#include "common/event/units.hpp"
#include "io/toml/detector_file.hpp"
#include "io/toml/toml_text.hpp"

namespace sagitta::calibration {
namespace {

std::string layer_text(const Layer& layer, bool measures_z, bool explain) {
  std::string text;
  const auto line = [&](const std::string& setting, const char* meaning) {
    text += explain ? fmt::format("{}  # {}\n", setting, meaning) : setting + '\n';
  };
  text += layer.is_disc() ? "\n[[endcap]]\n" : "\n[[barrel]]\n";
  line(fmt::format("{} = {:.2f}", layer.is_disc() ? "z" : "radius", layer.position), "of the layer's middle");
  if (measures_z)
    line(fmt::format("{} = [{:.1f}, {:.1f}]", layer.is_disc() ? "r" : "z", layer.low, layer.high), "its extent");
  for (const int axis : {0, 1}) {
    if (layer.outline == Outline{}) break;
    line(fmt::format("{} = [{:.1f}, {:.1f}]", axis == 0 ? 'x' : 'y', layer.outline.low[axis], layer.outline.high[axis]),
         "the part of the disc that is there");
  }
  if (const auto [x, y] = layer.outline.facing; layer.is_half()) {
    line(fmt::format("side = {{ degrees = {:.0f}, from = {:.1f} }}", std::atan2(y, x) * 180 / kPi,
                     layer.outline.least_facing),
         "it lies at least so far from the beam's axis in this direction");
  }
  if (!layer.is_live()) return text + fmt::format("material = {:.4f}\nefficiency = 0  # passive\n", layer.material);
  line(fmt::format("thickness = {:.2f}", layer.thickness), "the depth over which its modules are staggered");
  line(fmt::format("resolution = {{ rphi = {:.4f}{}{} }}", layer.sigma_rphi,
                   layer.sigma_r > 0 ? fmt::format(", r = {:.4f}", layer.sigma_r) : "",
                   measures_z && layer.sigma_z > 0 ? fmt::format(", z = {:.4f}", layer.sigma_z) : ""),
       "one standard deviation");
  line(fmt::format("material = {:.4f}", layer.material), "radiation lengths at normal incidence");
  line(fmt::format("efficiency = {:.2f}", layer.efficiency), "the chance of a hit; 0 for a dead layer");
  return text;
}

/// At the collisions, or halfway through the planes behind a target.
float central_tesla(const Detector& detector) {
  if (!detector.has_target) return detector.field.at(0, 0).bz;
  return detector.field.at({0, 0, (detector.beam.z + detector.layers.back().position) / 2})[detector.field.main_axis()];
}

std::string coil_text(const Coil& coil) {
  return fmt::format(
      "solenoid_half_length = {:.0f}  # of a coil whose fall-off fits the tracks\nsolenoid_radius = {:.0f}\n{}",
      coil.half_length, coil.radius, coil.centre == 0 ? "" : fmt::format("solenoid_z = {:.0f}\n", coil.centre));
}

}  // namespace

std::string detector_text(const Detector& detector, const std::optional<Coil>& coil, std::string_view field_map) {
  const std::string shape = !field_map.empty() ? fmt::format("map = {}\n", toml_string(field_map))
                            : coil             ? coil_text(*coil)
                                               : "";
  const BeamSpot& beam = detector.beam;
  std::string text = fmt::format(
      "format = {}\nname = \"{}\"\ndimensions = {}  # 2 uses the transverse plane alone\n\n"
      "[field]\ntesla = {:.4f}  # along +{}\n{}\n"
      "{}\nx = {:.3f}\ny = {:.3f}\nz = {:.1f}\nsigma_xy = "
      "{:.3f}\nsigma_z = {:.1f}\n",
      kDetectorFormat, detector.name, detector.measures_z ? 3 : 2, central_tesla(detector),
      detector.has_target ? 'y' : 'z', shape,
      detector.has_target ? "[target]" : "[beam]  # collisions are looked for within four sigma_z", beam.x, beam.y,
      beam.z, beam.sigma_xy, beam.sigma_z);
  for (const Layer& layer : detector.layers) {
    const bool is_first_of_shape = &layer == detector.layers.data() || (&layer - 1)->shape != layer.shape;
    if (layer.number == 0) text += layer_text(layer, detector.measures_z, is_first_of_shape);
  }
  return detector.modules ? text + modules_text(detector) : text;
}

}  // namespace sagitta::calibration
