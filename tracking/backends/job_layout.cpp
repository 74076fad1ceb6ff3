#include "tracking/backends/job_layout.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <cstring>
#include <utility>

#include "common/event/errors.hpp"
#include "common/event/limits.hpp"
#include "tracking/clustering/config.hpp"
#include "tracking/planning/config.hpp"

namespace sagitta::tracking {
namespace {

/// Vectors read and write past the end of an array by less than this many elements.
constexpr std::size_t kOverrun = 80;
constexpr std::size_t kAlignment = 128;

template <class T>
std::size_t bytes_for(std::size_t count) {
  return ((count + kOverrun) * sizeof(T) + kAlignment - 1) / kAlignment * kAlignment;
}

int stride_for(const Tables& tables) {
  return std::min(tables.longest_path * (tables.has_overlaps ? PlanningConfig::kHitsPerLayer : 1), kMostEntries);
}

std::size_t capacity_for(const Tables& tables, std::size_t hit_count, int growth) {
  return (hit_count * std::max(tables.hit_model.min_candidates_per_hit, tables.pass_count <= 3 ? 1 : 2) + 1024) *
         growth;
}

int expected_hits(EventShape shape) {
  const auto rows = static_cast<int>(shape.hits);
  return (shape.columns & kChannelsColumn) != 0 ? rows / ClusteringConfig::kUsualCells + 1 : rows;
}

ColumnSet useful_columns(const Tables& tables, ColumnSet given) {
  if (tables.modules.count == 0) given &= ~(kModuleColumn | kVarLocal0Column | kVarLocal1Column);
  return tables.measures_time ? given : given & ~kTimeColumn;
}

}  // namespace

void JobLayout::check_capacity(const Plan& plan, EventShape shape, int growth) {
  if (capacity_for(plan.tables(), expected_hits(shape), growth) * stride_for(plan.tables()) > INT_MAX) {
    throw EventError("the event has more track candidates than can be held; raise --min-pt");
  }
}

template <class Place>
void JobLayout::arrange(Workspace& work, Place place) const {
  const auto each = [&](std::size_t count, auto&... arrays) { (place(arrays, count, false), ...); };
  const auto given = [&](HitColumn column, std::size_t count, auto& array) {
    if (has(column)) place(array, count, true);
  };
  const ModuleTables& modules = plan_.tables().modules;
  const std::size_t cells = sizes_.cell_count;
  const std::size_t hits = sizes_.hit_capacity;
  const std::size_t candidates = sizes_.candidate_capacity;
  const std::size_t tracks = sizes_.track_capacity;
  // The input, in the order of the columns.
  place(work.grids, grids_.size(), true);
  if (has(kChannelsColumn)) {
    given(kModuleColumn, cells, work.cell_module), given(kTimeColumn, cells, work.cell_time);
    given(kChannelsColumn, cells, work.cell_channels), given(kValueColumn, cells, work.cell_value);
  } else {
    for (float** const position : {&work.input_x, &work.input_y, &work.input_z}) place(*position, hits, true);
    given(kModuleColumn, hits, work.input_module), given(kVarLocal0Column, hits, work.input_var0);
    given(kVarLocal1Column, hits, work.input_var1), given(kTimeColumn, hits, work.input_time);
  }
  // These must start as zeros, up to input_bin.
  each(1, work.counters);
  each(sizes_.bin_count + kSpareBins, work.bin_start);
  each(std::max<std::size_t>(hits, sizes_.strip_slots), work.claim);
  each(sizes_.strip_slots, work.strip_keys, work.measurement_is_used);
  each(grids_.size(), work.used_hits);
  each(hits / 32 + 1, work.used_bits);
  each(hits, work.is_behind_gap);
  each(plan_.tables().seed_groups, work.seed_groups);
  if (modules.has_stereo) each(modules.count, work.module_strips, work.last_strip);
  each(hits, work.input_bin, work.input_arrival, work.input_layer, work.input_phi_fixed);
  each(hits, work.source, work.place_in_bin, work.x, work.y, work.z, work.radius, work.phi_fixed, work.layer,
       work.slice, work.round, work.is_used);
  if (has(kChannelsColumn)) {
    each(cells, work.cell_parent, work.cell_cluster);
    each(hits, work.cluster_sums, work.clusters, work.input_x, work.input_y, work.input_z, work.input_module,
         work.input_var0, work.input_var1);
    if (has(kTimeColumn)) each(hits, work.input_time);
  }
  if (modules.count > 0 && !has(kModuleColumn)) each(hits, work.input_module);
  if (modules.has_stereo) each(hits, work.strip_before, work.strip_place);
  if (has(kTimeColumn)) each(hits, work.time), each(tracks, work.perigees);
  if (sizes_.strip_slots == 0) work.measurement_is_used = work.is_used;
  each(grids_.size() * plan_.tables().hough_2d[0].words_per_layer(), work.layer_bits);
  const bool has_hough_2d = plan_.tables().passes[0].method == Method::kHough2D;
  each(has_hough_2d ? hits : 0, work.support);
  each(has_hough_2d ? sizes_.seed_capacity : 0, work.peak_cells);
  each(sizes_.strip_slots > 0 ? hits : 0, work.strips[0], work.strips[1]);
  each(sizes_.triplet_capacity > 0 ? hits : 0, work.first_triplet, work.triplets_around);
  each(hits, work.middle_hits);
  each(sizes_.triplet_capacity, work.triplets);
  each(sizes_.seed_capacity, work.seeds);
  work.found_seeds = work.seeds;
  if (plan_.tables().seed_groups > 0) each(sizes_.seed_capacity, work.found_seeds);
  each(candidates, work.candidates, work.shortlist);
  each(candidates * sizes_.stride, work.candidate_entries);
  each(tracks, work.accepted, work.tracks, work.first_track_hit);
  each(tracks * sizes_.stride, work.track_hits);
}

JobLayout::JobLayout(const Plan& plan, EventShape shape, int growth)
    : plan_(plan), columns_(useful_columns(plan.tables(), shape.columns)), grids_(plan.tables().layer_count) {
  const Tables& tables = plan.tables();
  const int hit_count = expected_hits(shape);
  sizes_.hit_capacity = static_cast<int>(std::min<std::size_t>(shape.hits, limits::kHitsPerEvent));
  sizes_.cell_count = has(kChannelsColumn) ? static_cast<int>(shape.hits) : 0;
  sizes_.has_module_column = has(kModuleColumn);
  sizes_.bin_count = plan.shape_grids(hit_count, grids_);
  sizes_.stride = stride_for(tables);
  const std::size_t capacity = capacity_for(tables, hit_count, growth);
  sizes_.triplet_capacity = tables.has_automaton ? static_cast<int>(capacity) : 0;
  sizes_.strip_slots = tables.has_strips ? static_cast<int>(std::bit_ceil(5U * hit_count / 2 + 2)) : 0;
  sizes_.seed_capacity = static_cast<int>(capacity);
  sizes_.candidate_capacity = static_cast<int>(capacity);
  sizes_.track_capacity = static_cast<int>(capacity / 4);

  Workspace work{};
  arrange(work, [&]<class T>(T*& array, std::size_t count, bool is_input) {
    if (static_cast<void*>(&array) == static_cast<void*>(&work.input_bin))
      sizes_.zeroed_words = static_cast<int>(work_bytes_ / sizeof(int));
    (is_input ? input_bytes_ : work_bytes_) += bytes_for<T>(count);
  });
}

Job JobLayout::job_at(std::byte* input, std::byte* work, const Tables& tables) const {
  Job job = sizes_;
  job.tables = tables;
  arrange(job.work, [&]<class T>(T*& array, std::size_t count, bool is_input) {
    std::byte*& next = is_input ? input : work;
    array = reinterpret_cast<T*>(next);
    next += bytes_for<T>(count);
  });
  return job;
}

void JobLayout::write_input(HitColumns hits, std::byte* input) const {
  // An absent column becomes zeros.
  const auto write = [&]<class T>(std::span<const T> values, std::size_t count) {
    const std::span written(reinterpret_cast<T*>(input), count);
    if (!values.empty()) std::memcpy(input, values.data(), values.size_bytes());
    std::memset(input + values.size_bytes(), 0, bytes_for<T>(count) - values.size_bytes());
    input += bytes_for<T>(count);
    return written;
  };
  write(std::span(grids_), grids_.size());
  const std::array columns{hits.x, hits.y, hits.z};
  for (const Frame::Axis& axis : plan_.frame().axes()) {
    if (hits.are_cells) break;
    const std::span<float> written = write(columns[axis.source], hits.size());
    if (axis.sign == 1 && axis.origin == 0) continue;
    for (float& value : written) value = axis.sign * (value - axis.origin);
  }
  for_each_column(hits, [&](HitColumn column, auto values) {
    if ((column & kPositionColumns) == 0 && has(column)) write(values, hits.size());
  });
}

}  // namespace sagitta::tracking
