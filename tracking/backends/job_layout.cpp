#include "tracking/backends/job_layout.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <cstring>
#include <utility>

#include "common/event/errors.hpp"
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

}  // namespace

void JobLayout::check_capacity(const Plan& plan, std::size_t hit_count, int growth) {
  if (capacity_for(plan.tables(), hit_count, growth) * stride_for(plan.tables()) > INT_MAX) {
    throw EventError("the event has more track candidates than can be held; raise --min-pt");
  }
}

template <class Place>
void JobLayout::arrange(Workspace& work, Place place) const {
  const auto each = [&](std::size_t count, auto&... arrays) { (place(arrays, count), ...); };
  const std::size_t hits = sizes_.hit_count;
  const std::size_t candidates = sizes_.candidate_capacity;
  const std::size_t tracks = sizes_.track_capacity;
  each(grids_.size(), work.grids);
  each(hits, work.input_x, work.input_y, work.input_z);
  // These must start as zeros, up to input_bin.
  each(1, work.counters);
  each(sizes_.bin_count + kSpareBins, work.bin_start);
  each(std::max<std::size_t>(hits, sizes_.strip_slots), work.claim);
  each(sizes_.strip_slots, work.strip_keys, work.measurement_is_used);
  each(grids_.size(), work.used_hits);
  each(hits / 32 + 1, work.used_bits);
  each(hits, work.is_behind_gap);
  each(plan_.tables().seed_groups, work.seed_groups);
  each(hits, work.input_bin, work.input_arrival, work.input_layer, work.input_phi_fixed);
  each(hits, work.source, work.place_in_bin, work.x, work.y, work.z, work.radius, work.phi_fixed, work.layer,
       work.slice, work.round, work.is_used);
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

JobLayout::JobLayout(const Plan& plan, int hit_count, int growth) : plan_(plan), grids_(plan.tables().layer_count) {
  const Tables& tables = plan.tables();
  sizes_.hit_count = hit_count;
  sizes_.bin_count = plan.shape_grids(hit_count, grids_);
  sizes_.stride = stride_for(tables);
  const std::size_t capacity = capacity_for(tables, hit_count, growth);
  sizes_.triplet_capacity = tables.has_automaton ? static_cast<int>(capacity) : 0;
  sizes_.strip_slots = tables.has_strips ? static_cast<int>(std::bit_ceil(5U * hit_count / 2 + 2)) : 0;
  sizes_.seed_capacity = static_cast<int>(capacity);
  sizes_.candidate_capacity = static_cast<int>(capacity);
  sizes_.track_capacity = static_cast<int>(capacity / 4);

  Workspace work{};
  arrange(work, [&]<class T>(T*& array, std::size_t count) {
    if (static_cast<void*>(&array) == static_cast<void*>(&work.input_bin))
      sizes_.zeroed_words = static_cast<int>(work_bytes_ / sizeof(int));
    (std::is_const_v<T> ? input_bytes_ : work_bytes_) += bytes_for<T>(count);
  });
}

Job JobLayout::job_at(std::byte* input, std::byte* work, const Tables& tables) const {
  Job job = sizes_;
  job.tables = tables;
  arrange(job.work, [&]<class T>(T*& array, std::size_t count) {
    std::byte*& next = std::is_const_v<T> ? input : work;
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
    const std::span<float> written = write(columns[axis.source], hits.size());
    if (axis.sign == 1 && axis.origin == 0) continue;
    for (float& value : written) value = axis.sign * (value - axis.origin);
  }
}

}  // namespace sagitta::tracking
