// Kisel's cellular automaton, on all layers at once.
//
// Doublets join hits of neighbouring layers, or of layers with one between. Two that meet in a hit and agree with one
// track are a cell, and two cells that share a doublet are neighbours. In each generation a cell's counter becomes its
// own weight plus the best counter of its inner neighbours. The cells that end the best chains are the seeds.
#pragma once

#include "tracking/data/lists.hpp"
#include "tracking/seeding/config.hpp"
#include "tracking/seeding/middle_hits.hpp"
#include "tracking/seeding/peaks.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

struct ClearTriplets {
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return indexed_hits(job); }
  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int /*end*/) {
    store(Int(0), job.work.triplets_around + first);
  }
};

struct MakeTriplets : OnMiddleHits {
  SAGITTA_INLINE static void run(const Job& job, Step step, int first, int end) {
    const Workspace& work = job.work;
    for (int index = first; index < end; ++index) {
      const MiddleHit middle(job, step.pass, work.middle_hits[index]);
      BestPeaks<SeedingConfig::kTripletsPerHit, Triplet::kNeighbours> best;
      find_peaks<Method::kAutomaton>(job, middle, best);
      if (best.count == 0) continue;
      const int place = reserve(job, work.counters->triplets, best.count, job.triplet_capacity);
      const int kept = std::min(best.count, job.triplet_capacity - place);
      work.first_triplet[middle.hit] = place;
      work.triplets_around[middle.hit] = std::max(kept, 0);
      for (int rank = 0; rank < kept; ++rank) {
        const Peak& peak = best.peaks[rank];
        Seed seed = seed_of(step.pass, middle, best, rank);
        seed.hole_cost = hole_cost_of(job, middle, peak);
        const float weight =
            1 - (peak.chi2 + seed.hole_cost) * (SeedingConfig::kWeightLossAtCut / SeedingConfig::kPeakChi2);
        work.triplets[place + rank] = {seed, weight, {-1, -1}, -1, {weight, weight}, 0};
      }
    }
  }
};

/// A stage that works on a vector of cells.
struct OnTriplets {
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) {
    return std::min(job.work.counters->triplets, job.triplet_capacity);
  }

  /// `first` is a field of the first cell.
  template <class Field>
  SAGITTA_INLINE static auto read(const Field& first, Int cell) {
    return gather(&first, cell * static_cast<int>(sizeof(Triplet) / sizeof(Field)));
  }
};

struct LinkTriplets : OnTriplets {
  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const Workspace& work = job.work;
    const Items cells(first, end);
    const Int inner_hit = read(work.triplets->seed.hits[0], cells.index);
    const Int middle_hit = read(work.triplets->seed.hits[1], cells.index);
    const Int around = gather(work.triplets_around, inner_hit);
    const Int start = gather(work.first_triplet, inner_hit);
    Int found[Triplet::kNeighbours] = {-1, -1};
    for (int rank = 0; any(around > rank); ++rank) {
      const Int other = choose(around > rank, start + rank, 0);
      const Mask joins = (around > rank) & (read(work.triplets->seed.hits[2], other) == middle_hit);
      found[1] = choose(joins & (found[0] >= 0), other, found[1]);
      found[0] = choose(joins & (found[0] < 0), other, found[0]);
    }
    for (int place = 0; place < Triplet::kNeighbours; ++place) {
      const PerLane<int> neighbour(found[place]);
      for (const int lane : LanesOf(cells.valid & (found[place] >= 0)))
        work.triplets[first + lane].inner[place] = neighbour[lane];
    }
  }
};

/// One generation. It reads the counters of the one before, so the order of the cells cannot show.
struct EvolveCounters : OnTriplets {
  SAGITTA_INLINE static void run(const Job& job, Step step, int first, int end) {
    Triplet* const all = job.work.triplets;
    const Items cells(first, end);
    const int before = step.generation & 1;
    Real best = 0.0F;
    Int best_inner = -1;
    for (const int& slot : all->inner) {
      const Int neighbour = read(slot, cells.index);
      if (none(neighbour >= 0)) break;
      const Real counter = select(neighbour >= 0, read(all->counter[before], max(neighbour, 0)), 0.0F);
      best_inner = choose(counter > best, neighbour, best_inner);
      best = max(counter, best);
    }
    const PerLane<float> chain(best);
    const PerLane<int> chosen(best_inner);
    for (const int lane : LanesOf(cells.valid & (best_inner >= 0))) {
      Triplet& cell = all[first + lane];
      cell.counter[1 - before] = cell.weight + chain[lane];
      cell.best_inner = chosen[lane];
    }
  }
};

SAGITTA_INLINE std::uint64_t priority_of(const Triplet& cell) {
  const float counter = cell.counter[SeedingConfig::kGenerations & 1];
  return static_cast<std::uint64_t>(static_cast<int>(counter * 65536) + 1) << 32 |
         static_cast<std::uint32_t>(cell.seed.id);
}

/// Where chains branch, the best one gets the common part.
struct ClaimChains : OnTriplets {
  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    Triplet* const all = job.work.triplets;
    for (int cell = first; cell < end; ++cell) {
      if (all[cell].best_inner >= 0)
        Atomics{job.shared}.raise(all[all[cell].best_inner].successor, priority_of(all[cell]));
    }
  }
};

struct SelectChains : OnTriplets {
  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const Triplet* const all = job.work.triplets;
    for (int index = first; index < end; ++index) {
      const Triplet& cell = all[index];
      const bool is_chosen =
          cell.best_inner < 0 ? job.tables.min_hits <= 3 : all[cell.best_inner].successor == priority_of(cell);
      if (cell.successor != 0 || !is_chosen) continue;
      const int place = reserve(job, job.work.counters->seeds, 1, job.seed_capacity);
      if (place < job.seed_capacity) job.work.found_seeds[place] = cell.seed;
    }
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
