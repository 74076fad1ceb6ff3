// Sorts the hits by layer, phi bin and v bin with a counting sort.
#pragma once

#include "common/event/units.hpp"
#include "tracking/binning/config.hpp"
#include "tracking/data/lists.hpp"
#include "tracking/geometry/surface_kinds.hpp"
#include "tracking/simd/atomics.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// The second sort runs only if masked hits would slow or mislead the search.
SAGITTA_INLINE bool is_sorting(const Job& job, Step step) {
  const Counters& counters = *job.work.counters;
  return !step.is_second_sort || counters.hits_noisy > 0 ||
         counters.hits_repeated > hit_count(job) / job.tables.hit_model.hits_per_harmless_repeat;
}

/// Summed up, the bins' counts become their starts.
struct BinCounts {
  SAGITTA_INLINE static int size(const Job& job, Step step) {
    return is_sorting(job, step) ? job.bin_count + kSpareBins : 0;
  }
  SAGITTA_INLINE static int* counts(const Job& job) { return job.work.bin_start; }
};

SAGITTA_INLINE Int layer_at(const LayerLookup& lookup, const RadialPlace& place) {
  const Int r_step = truncate(clamp(place.r * lookup.steps_per_mm, 0.0F, lookup.r_steps - 1));
  const Int z_step = truncate(clamp((place.axial - lookup.z_min) * lookup.steps_per_mm, 0.0F, lookup.z_steps - 1));
  return gather(lookup.layer, gather(lookup.r_band, r_step) * lookup.z_bands + gather(lookup.z_band, z_step));
}

SAGITTA_INLINE Point as_measured(const Job& job, const Point& given) {
  return {given.x, given.y, job.tables.hit_model.has_z() ? given.z : Real(0.0F)};
}

/// Finds each hit's layer and bin.
struct LocateHits {
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return hit_count(job); }

  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const Workspace& work = job.work;
    const Point given{load(work.input_x + first), load(work.input_y + first), load(work.input_z + first)};
    const Mask is_finite = (abs(given.x) < INFINITY) & (abs(given.y) < INFINITY) & (abs(given.z) < INFINITY);
    flag_if(job, first_lanes(end - first) & ~is_finite, kNotFinite);
    const Point hit = as_measured(job, given);
    const RadialPlace radial = with_kind(job.tables, [&](auto kind) SAGITTA_LAMBDA { return kind.radial_place(hit); });
    const Int found = job.tables.modules.count > 0 ? layer_of_modules(job, first, first_lanes(end - first))
                                                   : layer_at(job.tables.lookup, radial);
    const Int layer = max(found, 0);
    const Records record(work.grids, layer);
    const GridLanes grid(record);
    const auto [phi_fixed, v] = with_kind(job.tables, [&](auto kind) SAGITTA_LAMBDA {
      return kind.grid_place(job.tables, layer, record, hit, radial.r);
    });
    const Int bin = choose(found < 0, Int(job.bin_count + kNoLayer) - found,
                           grid.phi_bin_start(grid.phi_bin_of(phi_fixed)) + grid.v_bin_of(v));
    store(bin, work.input_bin + first);
    store(layer, work.input_layer + first);
    store(phi_fixed, work.input_phi_fixed + first);
  }

  SAGITTA_INLINE static Int layer_of_modules(const Job& job, int first, Mask valid) {
    const Int module = load(job.work.input_module + first);
    const Mask is_known = valid & (module >= 0) & (module < job.tables.modules.count);
    if (job.has_module_column) flag_if(job, valid & ~is_known, kUnknownModule);
    return choose(is_known, gather(job.tables.modules.layer_of, choose(is_known, module, 0)), kNoLayer);
  }
};

/// Items that need no vector are taken in batches on the CPU, to spread the cost of a call.
inline constexpr int kBatch = kLanes == 1 ? 1 : 256;

struct ClearBins {
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step step) { return BinCounts::size(job, step); }
  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int /*end*/) {
    if (first == 0) job.work.counters->status_flags &= ~kOverfullBin;
    store(Int(0), job.work.bin_start + first);
  }
};

struct CountBins {
  static constexpr bool kScatters = true;
  static constexpr int kItems = kBatch;
  SAGITTA_INLINE static int size(const Job& job, Step step) { return is_sorting(job, step) ? hit_count(job) : 0; }

  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const Workspace work = job.work;
    const Atomics atomics{job.shared};
    const int outside = job.bin_count;
    for (int hit = first; hit < end; ++hit) {
      const int bin = work.input_bin[hit];
      const int arrival = atomics.add(work.bin_start[bin], 1);
      work.input_arrival[hit] = arrival;
      if (arrival < BinningConfig::kNoisyBinHits || bin >= outside) continue;
      if (arrival == BinningConfig::kNoisyBinHits) atomics.set_bits(work.counters->has_full_bin, 1);
      if (arrival == BinningConfig::kMaxHitsPerBin) atomics.set_bits(work.counters->status_flags, kOverfullBin);
    }
  }
};

/// After the counts are summed up into starts.
struct PlaceHits {
  static constexpr bool kScatters = true;
  static constexpr int kItems = kBatch;
  SAGITTA_INLINE static int size(const Job& job, Step step) { return is_sorting(job, step) ? hit_count(job) : 0; }

  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const Workspace work = job.work;
    if (first == 0) work.counters->hits_outside = work.bin_start[job.bin_count + 1] - work.bin_start[job.bin_count];
    for (int hit = first; hit < end; ++hit) {
      const int arrival = work.input_arrival[hit];
      const int place = work.bin_start[work.input_bin[hit]] + arrival;
      work.source[place] = hit;
      work.place_in_bin[place] = arrival;
    }
  }
};

/// Orders the hits of each bin by input position or by azimuth, so that the order of the threads has no effect.
struct OrderBins {
  static constexpr bool kScatters = true;
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step step) {
    const bool arrived_in_order = !job.tables.hit_model.orders_bins_by_phi && !job.shared;
    return arrived_in_order || !is_sorting(job, step) ? 0 : hit_count(job);
  }

  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const Workspace& work = job.work;
    // A bin's second hit sorts it, so that each crowded bin is done once and the others cost nothing.
    const Mask is_second = load(work.input_arrival + first) == 1;
    for (const int lane :
         LanesOf(is_second & first_lanes(end - first) & (load(work.input_bin + first) < job.bin_count))) {
      const int bin = work.input_bin[first + lane];
      const int begin = work.bin_start[bin];
      if (work.bin_start[bin + 1] - begin > BinningConfig::kMaxHitsPerBin)
        continue;  // it is masked, or the event fails
      for (int next = begin + 1; next < work.bin_start[bin + 1]; ++next) {
        const int hit = work.source[next];
        int place = next;
        for (; place > begin && key(job, hit) < key(job, work.source[place - 1]); --place)
          work.source[place] = work.source[place - 1];
        work.source[place] = hit;
      }
    }
  }

  SAGITTA_INLINE static std::uint64_t key(const Job& job, int hit) {
    const std::uint64_t phi_fixed =
        job.tables.hit_model.orders_bins_by_phi ? static_cast<std::uint32_t>(job.work.input_phi_fixed[hit]) : 0;
    return phi_fixed << 32 | static_cast<std::uint32_t>(hit);
  }
};

/// Writes the columns that the other stages read, in the order of the bins.
struct CopyHits {
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step step) { return is_sorting(job, step) ? sorted_hits(job) : 0; }

  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const Workspace& work = job.work;
    const Int source = choose(first_lanes(end - first), load(work.source + first), work.source[first]);
    const Int layer = gather(work.input_layer, source);
    const Records surface(job.tables.surfaces, layer);
    Point hit =
        as_measured(job, {gather(work.input_x, source), gather(work.input_y, source), gather(work.input_z, source)});
    const Real v = with_kind(job.tables, [&](auto kind) SAGITTA_LAMBDA { return kind.project(surface, hit); });
    store(hit.x, work.x + first);
    store(hit.y, work.y + first);
    store(hit.z, work.z + first);
    store(max(sqrt(square(hit.x - job.tables.beam.x) + square(hit.y - job.tables.beam.y)), 1e-3F), work.radius + first);
    if (work.time != nullptr)
      store(select(surface[&Surface::var_time] > 0.0F, gather(work.input_time, source) * kSpeedOfLight, NAN),
            work.time + first);
    store(Int(0), work.is_used + first);
    store(layer, work.layer + first);
    const Real along = (v - surface[&Surface::low]) * surface[&Surface::slices_per_mm];
    const Int slice =
        surface[&Surface::first_slice] + truncate(clamp(along, 0.0F, to_real(surface[&Surface::slices] - 1)));
    store(slice, work.slice + first);
    store(Records(job.tables.slices, slice)[&Slice::round], work.round + first);
    store(gather(work.input_phi_fixed, source), work.phi_fixed + first);
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
