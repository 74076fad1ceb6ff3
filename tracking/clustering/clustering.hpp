// From cells to hits: a cluster's place is the weighted mean of its cells' middles, and its errors go by its size.
#pragma once

#include "tracking/clustering/connect_cells.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// One thread adds all the cells of a cluster, in their order, so the sums are the same on any device.
struct SumCells : OnCellStretches {
  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const Workspace work = job.work;
    const int clusters = work.cell_cluster[job.cell_count];
    if (clusters > job.hit_capacity) return flag_if(job, all_lanes_if(true), kTooManyClusters);
    if (first == 0) work.counters->clusters = clusters;
    widen_to_stretches(job, first, end);
    const ModuleTables& modules = job.tables.modules;
    const bool has_values = work.cell_value != nullptr;
    for (int cell = first; cell < end; ++cell) {
      const int parent = work.cell_parent[cell];
      const int cluster = work.cell_cluster[cell] = work.cell_cluster[parent];
      const int channel0 = channel0_of(work.cell_channels[cell]);
      const int channel1 = channel1_of(work.cell_channels[cell]);
      ClusterSums& sums = work.cluster_sums[cluster];
      if (parent == cell) sums = {cell, 0, channel0, channel0, channel1, 0, 0, 0};
      const bool is_weighed = has_values && modules.frames[work.cell_module[cell]].is_digital == 0;
      const float weight = is_weighed ? std::max(work.cell_value[cell], float{ClusteringConfig::kLeastWeight}) : 1;
      const int origin = work.cell_channels[sums.first_cell];
      sums = {sums.first_cell,
              sums.cells + 1,
              std::min(sums.low_channel0, channel0),
              std::max(sums.high_channel0, channel0),
              channel1,
              sums.weight + weight,
              sums.channel0 + weight * static_cast<float>(channel0 - channel0_of(origin)),
              sums.channel1 + weight * static_cast<float>(channel1 - channel1_of(origin))};
      if (work.cell_time != nullptr) {
        work.input_time[cluster] = (parent == cell ? 0 : work.input_time[cluster]) + weight * work.cell_time[cell];
      }
    }
  }
};

struct PlaceClusters {
  static constexpr int kItems = kLanes == 1 ? 1 : 256;

  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return job.work.counters->clusters; }

  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const Workspace work = job.work;
    const ModuleTables modules = job.tables.modules;
    bool is_off_grid = false;
    for (int cluster = first; cluster < end; ++cluster) {
      const ClusterSums sums = work.cluster_sums[cluster];
      const int module = work.cell_module[sums.first_cell];
      const int origin = work.cell_channels[sums.first_cell];
      const ModuleFrame& frame = modules.frames[module];
      const auto& [along_u, along_v] = modules.sensors[frame.sensor].axes;
      is_off_grid |= (sums.high_channel0 >= along_u.channels) | (sums.high_channel1 >= along_v.channels);
      const float per_weight = 1 / sums.weight;
      const auto middle = [per_weight](const SensorAxis& axis, int first_channel, float sum) {
        return axis.origin + axis.pitch * (static_cast<float>(first_channel) + 0.5F + sum * per_weight);
      };
      const auto variance = [&modules](const SensorAxis& axis, int further_cells) {
        return axis.variances == 0
                   ? 0
                   : modules.variances[axis.first_variance + std::min(further_cells, axis.variances - 1)];
      };
      const float u = middle(along_u, channel0_of(origin), sums.channel0);
      const float v = middle(along_v, channel1_of(origin), sums.channel1);
      work.clusters[cluster] = {module, {u, v}, sums.cells};
      work.input_module[cluster] = module;
      const Triple at = frame.at({u, v});
      work.input_x[cluster] = at[0], work.input_y[cluster] = at[1], work.input_z[cluster] = at[2];
      work.input_var0[cluster] = variance(along_u, sums.high_channel0 - sums.low_channel0);
      work.input_var1[cluster] = variance(along_v, sums.high_channel1 - channel1_of(origin));
      if (work.input_time != nullptr) work.input_time[cluster] *= per_weight;
    }
    flag_if(job, all_lanes_if(is_off_grid), kUnknownChannel);
  }
};

/// It does nothing for an event of hits.
template <class Runner>
void cluster_cells(Runner& runner) {
  runner.template run<LinkCells>({});
  runner.template run<JoinBranches>({});
  runner.template sum_up<FirstCells>({});
  runner.template run<SumCells>({});
  runner.template run<PlaceClusters>({});
}

}  // namespace sagitta::tracking::SAGITTA_LANES
