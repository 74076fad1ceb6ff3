// Space points for seeding. A strip's hit is moved along the strip to where a line from the beam spot crosses a strip
// of the partner module too. It stays one measurement of one coordinate, so following and fitting do not depend on the
// pair being right.
#pragma once

#include "tracking/binning/config.hpp"
#include "tracking/data/lists.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

struct OnStereoStrips {
  static constexpr int kItems = kLanes == 1 ? 1 : 256;

  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return hit_count(job); }

  /// Calls `visit(hit, module)` for those of the hits whose module has a partner.
  template <class Visit>
  SAGITTA_INLINE static void for_each_strip(const Job& job, int first, int end, Visit visit) {
    for (int hit = first; hit < end; ++hit) {
      const int module = job.work.input_module[hit];
      if (module >= 0 && module < job.tables.modules.count && job.tables.modules.frames[module].partner >= 0)
        visit(hit, module);
    }
  }
};

struct ListStrips : OnStereoStrips {
  static constexpr bool kScatters = true;

  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const Workspace& work = job.work;
    const Atomics atomics{job.shared};
    for_each_strip(job, first, end, [&](int hit, int module) SAGITTA_LAMBDA {
      const ModuleFrame& frame = job.tables.modules.frames[module];
      work.strip_place[hit] =
          dot(minus({work.input_x[hit], work.input_y[hit], work.input_z[hit]}, frame.centre), frame.u);
      work.strip_before[hit] = atomics.exchange(work.last_strip[module], hit + 1);
      atomics.add(work.module_strips[module], 1);
    });
  }
};

/// Of several partners a strip takes the one that crosses it nearest to its middle.
struct PairStrips : OnStereoStrips {
  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const Workspace& work = job.work;
    const ModuleTables& modules = job.tables.modules;
    const Triple beam{job.tables.beam.x, job.tables.beam.y, job.tables.beam.z};
    for_each_strip(job, first, end, [&](int hit, int module) SAGITTA_LAMBDA {
      const ModuleFrame& own = modules.frames[module];
      const ModuleFrame& other = modules.frames[own.partner];
      if (work.module_strips[own.partner] > BinningConfig::kMaxStereoStrips) return;
      const SensorShape& shape = modules.sensors[own.sensor];
      const Triple middle = own.at({work.strip_place[hit], (shape.low_v + shape.high_v) / 2});
      float least = INFINITY;
      for (int strip = work.last_strip[own.partner]; strip != 0; strip = work.strip_before[strip - 1]) {
        // Of the plane through the beam spot and the other strip.
        const Triple normal = cross(minus(other.at({work.strip_place[strip - 1], 0}), beam), other.v);
        const float shift = dot(minus(beam, middle), normal) / dot(own.v, normal);
        if (fabsf(shift) < fabsf(least) || (fabsf(shift) == fabsf(least) && shift > least)) least = shift;
      }
      const float half_length = (shape.high_v - shape.low_v) / 2;
      if (!(fabsf(least) < BinningConfig::kStereoReach * half_length)) return;
      const Triple point =
          own.at({work.strip_place[hit], shape.low_v + half_length + std::clamp(least, -half_length, half_length)});
      work.input_x[hit] = point[0], work.input_y[hit] = point[1], work.input_z[hit] = point[2];
    });
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
