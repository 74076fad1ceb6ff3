#include "tracking/planning/module_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/detector/module_layers.hpp"
#include "common/event/errors.hpp"
#include "common/event/limits.hpp"
#include "common/event/units.hpp"
#include "tracking/data/tables.hpp"
#include "tracking/planning/config.hpp"

namespace sagitta::tracking {
namespace {

void add_sensors(const ModuleTable& table, ModuleTables& tables, Packer& packer) {
  std::vector<SensorShape> shapes;
  std::vector<LocalPoint> corners;
  std::vector<float> variances;
  for (const Sensor& sensor : table.sensors) {
    const auto [low, high] = sensor.extent(1);
    SensorShape& shape = shapes.emplace_back(
        SensorShape{static_cast<int>(corners.size()), static_cast<int>(sensor.outline.size()), square(sensor.sigma(0)),
                    sensor.has_strips() ? 0 : square(sensor.sigma(1)), low, high});
    if (const float narrow = std::abs(sensor.outline[0][0]), wide = std::abs(sensor.outline[2][0]);
        sensor.outline == trapezoid(narrow, wide, high))
      shape.half_u = (narrow + wide) / 2, shape.half_u_per_v = (wide - narrow) / (2 * high);
    corners.append_range(sensor.outline);
    for (const int axis : {0, 1}) {
      shape.axes[axis] = {sensor.channels[axis], sensor.origin[axis], sensor.pitch[axis],
                          static_cast<int>(variances.size()), static_cast<int>(sensor.resolution[axis].size())};
      for (const float sigma : sensor.resolution[axis]) variances.push_back(square(sigma));
    }
  }
  packer.add(tables.sensors, shapes);
  packer.add(tables.corners, corners);
  packer.add(tables.variances, variances);
}

/// What a module covers of its layer's chart. An azimuth may pass a half turn.
struct ChartBox {
  int module;
  LocalPoint low{INFINITY, INFINITY}, high{-INFINITY, -INFINITY};
};

ChartBox box_of(const Frame& frame, const Layer& layer, const Module& module) {
  const ModuleTable& table = *frame.detector().modules;
  ChartBox box{static_cast<int>(&module - table.modules.data())};
  const float middle = std::atan2(module.centre[1], module.centre[0]);
  table.for_each_corner(module, [&](const Triple& corner) {
    const auto [x, y, z] = frame.point_of(corner);
    LocalPoint place = frame.detector().has_target ? LocalPoint{y, z} : LocalPoint{x, y};
    if (!layer.is_disc()) place = {middle + std::remainder(std::atan2(y, x) - middle, kTwoPi), z};
    for (const int axis : {0, 1})
      box.low[axis] = std::min(box.low[axis], place[axis]), box.high[axis] = std::max(box.high[axis], place[axis]);
  });
  return box;
}

/// The lists of all layers' patches.
class PatchLists {
 public:
  void add_layer(const Layer& layer, std::span<const ChartBox> boxes) {
    const PatchGrid grid = grids.emplace_back(grid_over(layer, boxes));
    const float margin = PlanningConfig::kPatchMargin + PlanningConfig::kPatchMarginPerDepth * layer.thickness;
    const float first_margin = layer.is_disc() ? margin : std::min(margin / layer.position / 2, 1.0F);
    std::vector<std::vector<std::pair<float, int>>> lists(static_cast<std::size_t>(grid.columns) * grid.rows);
    std::ptrdiff_t entries_left = PlanningConfig::kMostPatchEntries * (std::ssize(boxes) + limits::kModulesAtOnePlace);
    for (const ChartBox& box : boxes) {
      const auto column_at = [&](float place) { return (place - grid.first_low) * grid.columns_per_unit; };
      const auto row_at = [&](float place) { return (place - grid.second_low) * grid.rows_per_unit; };
      const auto within = [](float step, int count) {
        return std::clamp(static_cast<int>(std::floor(step)), 0, count - 1);
      };
      const auto column_of = [&](float place) {
        return layer.is_disc() ? within(column_at(place), grid.columns)
                               : static_cast<int>(std::floor(column_at(place)));
      };
      for (int column = column_of(box.low[0] - first_margin); column <= column_of(box.high[0] + first_margin);
           ++column) {
        for (int row = within(row_at(box.low[1] - margin), grid.rows);
             row <= within(row_at(box.high[1] + margin), grid.rows); ++row) {
          auto& list = lists[(column + 2 * grid.columns) % grid.columns * grid.rows + row];
          list.emplace_back(square(column_at((box.low[0] + box.high[0]) / 2) - 0.5F - static_cast<float>(column)) +
                                square(row_at((box.low[1] + box.high[1]) / 2) - 0.5F - static_cast<float>(row)),
                            box.module);
          if (std::ssize(list) <= limits::kModulesAtOnePlace && --entries_left >= 0) continue;
          throw SettingsError(
              fmt::format("too many modules lie at one place of layer {}, which is {:.1f} mm deep; the limit is {}. Is "
                          "it several layers?",
                          layer.number, layer.thickness, limits::kModulesAtOnePlace));
        }
      }
    }
    for (auto& list : lists) {
      std::ranges::sort(list);
      for (const auto& [distance2, module] : list) modules.push_back(module);
      starts.push_back(static_cast<int>(modules.size()));
    }
  }

  std::vector<PatchGrid> grids;
  std::vector<int> starts{0}, modules;

 private:
  [[nodiscard]] PatchGrid grid_over(const Layer& layer, std::span<const ChartBox> boxes) const {
    const auto first_patch = static_cast<int>(starts.size()) - 1;
    if (boxes.empty()) return {first_patch, 1, 1};
    LocalPoint low{INFINITY, INFINITY}, length{}, count{};
    for (const int axis : {0, 1}) {
      float high = -INFINITY;
      float sizes = 0;
      for (const ChartBox& box : boxes) {
        low[axis] = std::min(low[axis], box.low[axis]), high = std::max(high, box.high[axis]);
        sizes += box.high[axis] - box.low[axis];
      }
      if (axis == 0 && !layer.is_disc()) low[0] = -kPi, high = kPi;
      length[axis] = std::max(high - low[axis], 1e-3F);
      count[axis] =
          PlanningConfig::kPatchesPerModule * length[axis] * static_cast<float>(boxes.size()) / std::max(sizes, 1e-3F);
    }
    const float most = PlanningConfig::kMostPatchesPerModule * static_cast<float>(boxes.size());
    const float shrink = std::min(std::sqrt(most / (count[0] * count[1])), 1.0F);
    for (float& patches : count) patches = std::ceil(std::clamp(patches * shrink, 1.0F, most));
    return {first_patch, static_cast<int>(count[0]), static_cast<int>(count[1]), low[0],
            low[1],      count[0] / length[0],       count[1] / length[1]};
  }
};

}  // namespace

void add_modules(const Frame& frame, std::span<const int> partners, ModuleTables& tables, Packer& packer) {
  const Detector& detector = frame.detector();
  const ModuleTable& table = *detector.modules;
  tables.count = static_cast<int>(table.modules.size());
  tables.has_cells = table.has_channels();
  tables.has_stereo = std::ranges::max(partners) >= 0;
  std::vector<ModuleFrame> frames(table.modules.size());
  std::vector<int> layer_of(table.modules.size());
  PatchLists patches;
  for (const std::vector<const Module*>& modules : modules_by_layer(table, detector.layers)) {
    const auto index = static_cast<int>(patches.grids.size());
    const Layer& layer = detector.layers[index];
    std::vector<ChartBox> boxes;
    for (const Module* module : modules) {
      const int row = boxes.emplace_back(box_of(frame, layer, *module)).module;
      const bool is_live = module->is_live && layer.is_live();
      frames[row] = {{frame.point_of(module->centre), frame.turned(module->u), frame.turned(module->v)},
                     frame.turned(module->normal()),
                     module->sensor,
                     partners[row],
                     is_live ? 1 : 0,
                     table.sensor_of(*module).is_digital ? 1 : 0};
      layer_of[row] = is_live ? index : kDeadLayer;
    }
    patches.add_layer(layer, boxes);
  }
  packer.add(tables.frames, frames);
  packer.add(tables.layer_of, layer_of);
  packer.add(tables.grids, patches.grids);
  packer.add(tables.patch_start, patches.starts);
  packer.add(tables.patch_modules, patches.modules);
  add_sensors(table, tables, packer);
}

}  // namespace sagitta::tracking
