// Connected components of the cells, which are sorted by module, row (channel1) and column (channel0). Cells that share
// an edge or a corner are one cluster. Each points to an earlier one of its cluster, so the first is the root.
#pragma once

#include "common/event/hit_columns.hpp"
#include "common/event/limits.hpp"
#include "tracking/clustering/config.hpp"
#include "tracking/data/lists.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

inline constexpr int kRowStep = packed_channels(0, 1);

SAGITTA_INLINE int sound_cells(const Job& job) {
  return (job.work.counters->status_flags & (kUnknownModule | kUnsortedCells)) != 0 ? 0 : job.cell_count;
}

/// Links each cell to the nearest earlier one that it touches. One that may join two branches, or has not seen all that
/// could be its neighbours, is marked by the complement of its parent.
struct LinkCells {
  static constexpr int kItems = kLanes;

  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return job.cell_count; }

  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const Workspace& work = job.work;
    const Int cell = lane_numbers() + first;
    const Int module = load(work.cell_module + first);
    const Int channels = load(work.cell_channels + first);
    check(job, cell, module, channels, first, first_lanes(end - first));
    Int parent = cell;
    Mask left = all_lanes_if(false), above = left, above_right = left, may_have_more = left, is_repeated = left;
    SAGITTA_UNROLL for (int back = 1; back <= ClusteringConfig::kCellsLookedBack; ++back) {
      const Mask is_alike = (cell >= back) & (load(work.cell_module + first - back) == module);
      const Int apart = choose(is_alike, channels - load(work.cell_channels + first - back), 2 * kRowStep);
      const Mask is_left = (apart <= 1) | (apart == kRowStep + 1);
      const Mask is_above = apart == kRowStep;
      const Mask is_above_right = apart == kRowStep - 1;
      parent = choose((parent == cell) & (is_left | is_above | is_above_right), cell - back, parent);
      left |= is_left, above |= is_above, above_right |= is_above_right;
      is_repeated |= apart == 0;
      may_have_more = apart <= kRowStep;
    }
    // The cell above touches all the others, and a cell that is repeated has been joined already.
    const Mask needs_search = ~above & ~is_repeated & (may_have_more | (left & above_right));
    store(choose(needs_search, Int(-1) - parent, parent), work.cell_parent + first);
    store(one_if(parent == cell), work.cell_cluster + first);
  }

  SAGITTA_INLINE static void check(const Job& job, Int cell, Int module, Int channels, int first, Mask valid) {
    const Int module_before = load(job.work.cell_module + first - 1);
    const Mask falls =
        (module < module_before) | ((module == module_before) & (channels < load(job.work.cell_channels + first - 1)));
    // Such a channel would pass for a neighbour of the next row's first.
    const Mask is_off_any_grid = (channels < 0) | ((channels & (kRowStep - 1)) >= limits::kChannels);
    flag_if(job, valid & ((module < 0) | (module >= job.tables.modules.count)), kUnknownModule);
    flag_if(job, valid & (((cell > 0) & falls) | is_off_any_grid), kUnsortedCells);
  }
};

/// No cluster reaches across an empty row. An item takes the stretches between such rows that begin in it.
struct OnCellStretches {
  static constexpr int kItems = kLanes == 1 ? 1 : 1024;

  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return sound_cells(job); }

  SAGITTA_INLINE static void widen_to_stretches(const Job& job, int& first, int& end) {
    const Workspace& work = job.work;
    const auto begins_one = [&](int cell) {
      return cell == 0 || work.cell_module[cell] != work.cell_module[cell - 1] ||
             channel1_of(work.cell_channels[cell]) > channel1_of(work.cell_channels[cell - 1]) + 1;
    };
    while (first < end && !begins_one(first)) ++first;
    while (first < end && end < job.cell_count && !begins_one(end)) ++end;
  }
};

/// Joins each marked cell with all its neighbours in the row above.
struct JoinBranches : OnCellStretches {
  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const Workspace work = job.work;
    widen_to_stretches(job, first, end);
    for (int block = first; block < end; block += kLanes) {
      // A single lane reads no cell of another thread's.
      const bool is_whole = block + kLanes <= end;
      if (is_whole && none(load(work.cell_parent + block) < 0)) continue;
      for (int cell = block; cell < std::min(block + kLanes, end); ++cell) {
        if (work.cell_parent[cell] < 0) join_above(work, first, cell);
      }
    }
  }

  SAGITTA_INLINE static void join_above(const Workspace& work, int first, int cell) {
    work.cell_parent[cell] = -1 - work.cell_parent[cell];
    const int channels = work.cell_channels[cell];
    const auto is_reached = [&](int other) {
      return work.cell_module[other] == work.cell_module[cell] && channels - work.cell_channels[other] <= kRowStep + 1;
    };
    // Steps back that double and then halve find the earliest in a time that is logarithmic in the row's cells.
    int other = cell;
    int step = 1;
    for (; other - step >= first && is_reached(other - step); step *= 2) other -= step;
    while ((step /= 2) > 0) other -= other - step >= first && is_reached(other - step) ? step : 0;
    for (; channels - work.cell_channels[other] >= kRowStep - 1; ++other) {
      const int own = root_of(work, cell);
      const int theirs = root_of(work, other);
      if (own == theirs) continue;
      work.cell_parent[std::max(own, theirs)] = std::min(own, theirs);
      work.cell_cluster[std::max(own, theirs)] = 0;
    }
  }

  SAGITTA_INLINE static int root_of(const Workspace& work, int cell) {
    while (work.cell_parent[cell] != cell) cell = work.cell_parent[cell] = work.cell_parent[work.cell_parent[cell]];
    return cell;
  }
};

/// Summed up, the marks of the first cells become the clusters' numbers, and the place past the last their count.
struct FirstCells {
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) {
    return sound_cells(job) > 0 ? job.cell_count + 1 : 0;
  }
  SAGITTA_INLINE static int* counts(const Job& job) { return job.work.cell_cluster; }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
