#pragma once

#include "tracking/binning/bin_hits.hpp"
#include "tracking/geometry/module_lookup.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// Gives hits that came without their modules the nearest one of their layer, if that is near enough.
struct AssignModules {
  static constexpr int kItems = kLanes;

  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return job.has_module_column ? 0 : hit_count(job); }

  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const Workspace& work = job.work;
    const Tables& tables = job.tables;
    const Point hit{load(work.input_x + first), load(work.input_y + first), load(work.input_z + first)};
    const Int found =
        layer_at(tables.lookup, with_kind(tables, [&](auto kind) SAGITTA_LAMBDA { return kind.radial_place(hit); }));
    const Int layer = max(found, 0);
    const Records surface(tables.surfaces, layer);
    const PerLane<int> patch(
        patch_at(tables, Records(tables.modules.grids, layer), hit, surface[&Surface::is_disc] != 0));
    const PerLane<float> reach2((surface[&Surface::var_r] + surface[&Surface::var_z]) *
                                    BinningConfig::kModuleMarginVariances +
                                BinningConfig::kModuleMargin2);
    store(Int(-1), work.input_module + first);
    for (const int lane : LanesOf(first_lanes(end - first) & (found >= 0))) {
      const int index = first + lane;
      work.input_module[index] = nearest_module(
          tables.modules, patch[lane], {work.input_x[index], work.input_y[index], work.input_z[index]}, reach2[lane]);
    }
  }

  SAGITTA_INLINE static int nearest_module(const ModuleTables& modules, int patch, const Triple& hit, float least2) {
    const int end = modules.patch_start[patch + 1];
    for (int place = modules.patch_start[patch]; place < end; ++place) {
      const ModuleFrame& frame = modules.frames[modules.patch_modules[place]];
      const Triple offset = minus(hit, frame.centre);
      if (const float depth = dot(offset, frame.normal);
          depth * depth < BinningConfig::kOnModule2 &&
          is_on_sensor(modules, frame.sensor, dot(offset, frame.u), dot(offset, frame.v)))
        return modules.patch_modules[place];
    }
    int nearest = -1;
    for (int place = modules.patch_start[patch]; place < end; ++place) {
      const ModuleFrame& frame = modules.frames[modules.patch_modules[place]];
      if (const float depth = dot(minus(hit, frame.centre), frame.normal); !(depth * depth < least2)) continue;
      if (const float distance2 = distance2_from(modules, frame, hit); distance2 < least2)
        nearest = modules.patch_modules[place], least2 = distance2;
    }
    return nearest;
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
