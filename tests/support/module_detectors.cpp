#include "tests/support/module_detectors.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <numbers>

#include "common/detector/modules.hpp"

namespace sagitta::testing {
namespace {

using Direction = std::array<double, 3>;
constexpr double kFullTurn = 2 * std::numbers::pi;

constexpr std::string_view kSensors = R"(
[[sensor]]
name = "pixel"
rectangle = [10, 20]
thickness = 0.15
pitch = [0.05, 0.05]

[[sensor]]
name = "wedge"
trapezoid = [10, 22, 40]
thickness = 0.15
pitch = [0.05, 0.1]

[[sensor]]
name = "strip"
rectangle = [30, 40]
thickness = 0.3
pitch = 0.08

[[sensor]]
name = "hexagon"
polygon = { u = [-60, 60, 120, 60, -60, -120], v = [-100, -100, 0, 100, 100, 0] }
thickness = 0.1
pitch = [0.03, 0.06]
)";

class ModuleRowsText {
 public:
  explicit ModuleRowsText(bool (*is_dead)(int, double)) : is_dead_(is_dead) {}

  /// With a stereo angle each place has two modules, `gap` apart.
  void add_barrel(const char* sensor, double radius, double half_length, double stereo = 0, double gap = 0) {
    begin_layer();
    const auto [half_u, half_v] = stereo > 0 ? std::pair(30.0, 40.0) : std::pair(10.0, 20.0);
    const int staves = static_cast<int>(kFullTurn * radius / (1.8 * half_u)) + 1;
    const int half_count = static_cast<int>(half_length / (1.9 * half_v));
    for (int stave = 0; stave < staves; ++stave) {
      for (int place = -half_count; place <= half_count; ++place) {
        for (int side = 0; side < (stereo > 0 ? 2 : 1); ++side) {
          constexpr double kTilt = 0.12;
          const double turn = (side - 0.5) * stereo;
          add(sensor, radius + 0.5 * (place & 1) + side * gap, kFullTurn * stave / staves, 1.9 * half_v * place,
              {std::sin(kTilt) * std::cos(turn), std::cos(kTilt) * std::cos(turn), std::sin(turn)},
              {-std::sin(kTilt) * std::sin(turn), -std::cos(kTilt) * std::sin(turn), std::cos(turn)});
        }
      }
    }
  }

  /// At z and at -z. `incline` turns the modules from facing along z towards the collisions.
  void add_rings(const char* sensor, double radius, double z, int modules, double incline = 0) {
    for (const double side : {-1, 1}) {
      begin_layer();
      for (int module = 0; module < modules; ++module) {
        add(sensor, radius, kFullTurn * module / modules, side * (z + 2 * (module & 1)), {0, 1, 0},
            {std::cos(incline), 0, -side * std::sin(incline)});
      }
    }
  }

  void add_plane(double z, double tilt, double turn) {
    begin_layer();
    add("hexagon", 0, 0, z, {std::cos(turn) * std::cos(tilt), std::sin(turn), std::cos(turn) * std::sin(tilt)},
        {-std::sin(turn) * std::cos(tilt), std::cos(turn), -std::sin(turn) * std::sin(tilt)});
  }

  std::string text = "geometry_id,sensor,live,cx,cy,cz,ux,uy,uz,vx,vy,vz\n";

 private:
  void begin_layer() { ++layer_, module_ = 0; }

  /// The axes are given along r, phi and z.
  void add(const char* sensor, double radius, double phi, double z, const Direction& u, const Direction& v) {
    const auto turned = [phi](const Direction& local) {
      return Direction{local[0] * std::cos(phi) - local[1] * std::sin(phi),
                       local[0] * std::sin(phi) + local[1] * std::cos(phi), local[2]};
    };
    text += fmt::format("{},{},{:d},{:.4f},{:.7f},{:.7f}\n", geometry_id_of(layer_, 2, ++module_), sensor,
                        is_dead_ == nullptr || !is_dead_(layer_, phi), fmt::join(turned({radius, 0, z}), ","),
                        fmt::join(turned(u), ","), fmt::join(turned(v), ","));
  }

  bool (*is_dead_)(int, double);
  int layer_ = 0, module_ = 0;
};

void add_inclined_layers(ModuleRowsText& rows) {
  constexpr double kIncline = 0.5;
  rows.add_barrel("pixel", 34, 240);
  rows.add_barrel("pixel", 99, 240);
  for (const auto& [radius, step] : {std::pair(160.0, 62.0), {228.0, 51.0}, {291.0, 45.0}}) {
    rows.add_barrel("pixel", radius, 370);
    const int modules = 2 * static_cast<int>(kFullTurn * (radius + 18) / 38) + 2;
    for (int ring = 0; ring < 8; ++ring)
      rows.add_rings("pixel", radius, 400 + step * ring * (1 + 0.08 * ring), modules, kIncline);
  }
  for (const double z : {290, 350, 420, 510, 620, 760, 930})
    rows.add_rings("pixel", 53, z, 24), rows.add_rings("pixel", 102, z + 12, 40);
  rows.add_barrel("pixel", 400, 1100);
}

bool add_layers(std::string_view name, ModuleRowsText& rows) {
  if (name == "staves" || name == "timed") {
    for (const double radius : {35, 70, 115, 170, 240, 320, 410})
      rows.add_barrel("pixel", radius, radius < 200 ? 400 : 700);
    for (const double z : {480, 580, 700, 850, 1000}) rows.add_rings("wedge", 90, z, 22);
  } else if (name == "inclined") {
    add_inclined_layers(rows);
  } else if (name == "stereo") {
    for (const double radius : {40, 90, 150}) rows.add_barrel("pixel", radius, 500);
    for (const double radius : {300, 400, 500}) rows.add_barrel("strip", radius, 1200, 0.04, 5);
  } else if (name == "strips") {
    for (const double radius : {200, 280, 360, 440, 520}) rows.add_barrel("strip", radius, 1300, 0.1, 0.6);
  } else if (name == "telescope") {
    for (int plane = 1; plane <= 6; ++plane) rows.add_plane(80.0 * plane, plane % 3 == 0 ? 0.15 : 0, 0.5 * plane);
  } else {
    return false;
  }
  return true;
}

}  // namespace

std::optional<std::string> module_detector_text(std::string_view name, bool (*is_dead)(int layer, double phi)) {
  ModuleRowsText rows(is_dead);
  if (!add_layers(name, rows)) return std::nullopt;
  return fmt::format("name = '{}'\n{}{}\n[modules]\nmaterial = 0.012\nefficiency = 0.98\n{}table = '''\n{}'''\n", name,
                     name == "telescope" ? "[field]\ntesla = 0\n[target]\n" : "[field]\ntesla = 2\n", kSensors,
                     name == "timed" ? "time_resolution = 0.03\n" : "", rows.text);
}

}  // namespace sagitta::testing
