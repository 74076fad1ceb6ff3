// Turns each peak of the transform in two dimensions into a candidate.
#pragma once

#include "tracking/ambiguity/config.hpp"
#include "tracking/data/lists.hpp"
#include "tracking/geometry/layer_grid.hpp"
#include "tracking/seeding/config.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// A least-squares fit of the residuals in azimuth by an offset and a change of curvature.
struct LineSums {
  Real w = 0.0F, ws = 0.0F, wss = 0.0F, wr = 0.0F, wsr = 0.0F, wrr = 0.0F;
  Real offset = 0.0F, curvature = 0.0F;

  SAGITTA_INLINE void add(Real weight, Real slope, Real residual) {
    const Real weighted_slope = weight * slope;
    const Real weighted_residual = weight * residual;
    w += weight;
    ws += weighted_slope;
    wss += weighted_slope * slope;
    wr += weighted_residual;
    wsr += weighted_slope * residual;
    wrr += weighted_residual * residual;
  }

  /// Returns the chi2.
  SAGITTA_INLINE Real solve(bool has_field) {
    if (has_field) curvature = (w * wsr - ws * wr) / max(w * wss - ws * ws, 1e-3F);
    offset = (wr - ws * curvature) / max(w, 1e-3F);
    return (wrr - offset * wr) - curvature * wsr;
  }
};

/// The rows of a vector of peaks. They are mostly so near each other that one load holds the shifts of all.
class SeedRows {
 public:
  struct Shifts {
    Int shift;
    Real slope;
  };

  SAGITTA_INLINE explicit SeedRows(Int rows)
      : rows_(rows), first_(least_of_lanes(rows)), are_near_(none(rows - first_ >= kLanes / 2)) {}

  [[nodiscard]] SAGITTA_INLINE Shifts read(const Hough2DShift* shifts) const {
    if (!are_near_) return {gather(shifts, &Hough2DShift::shift, rows_), gather(shifts, &Hough2DShift::slope, rows_)};
    static_assert(kLanes / 2 <= kSpareShifts && sizeof(Hough2DShift) == 2 * sizeof(int));
    const Real both = from_bits(load(&shifts[first_].shift));
    const Int place = (rows_ - first_) << 1;
    return {to_bits(pick(both, place)), pick(both, place + 1)};
  }

 private:
  Int rows_;
  int first_;
  bool are_near_;
};

/// Takes the nearest hit of each layer, fits, and chooses again among its neighbours.
struct MakeCandidates2D {
  static constexpr int kItems = kLanes;
  static constexpr int kNear = 3;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return seed_count(job); }

  /// The hits of a layer around a peak.
  struct Nearby {
    Int hit[kNear];
    Real residual[kNear];
    Real slope;
    Mask reached;
    Int chosen;
  };

  SAGITTA_INLINE static void run(const Job& job, Step step, int first, int end) {
    const Tables& tables = job.tables;
    const Hough2DGrid& hough = tables.hough_2d[step.round];
    const Items seeds(first, end);
    const Int cell = gather(job.work.peak_cells, seeds.index);
    const Int row = cell >> hough.bin_bits;
    const Int phi_fixed = (cell << (32 - hough.bin_bits)) + (1 << (31 - hough.bin_bits));
    const Int reach = gather(hough.reach, row);
    const SeedRows rows(row);
    Nearby nearby[kMaxLayers2D];
    for (int layer = 0; layer < tables.layer_count; ++layer)
      look_up(job, hough, layer, rows, phi_fixed, reach, nearby[layer]);

    LineSums line;
    fit_nearest(job, hough, nearby, line, SeedingConfig::kCellHitChi2);
    const Real chi2 = fit_nearest(job, hough, nearby, line, SeedingConfig::kFittedHitChi2);
    Int hits = 0;
    Real cost = chi2 * 0.5F;
    for (int layer = 0; layer < tables.layer_count; ++layer) {
      const Nearby& near = nearby[layer];
      hits += one_if(near.chosen >= 0);
      cost += select(near.reached & (near.chosen < 0), tables.surfaces[layer].hole_cost + 1, 0.0F);
    }

    Mask fits = seeds.valid & (hits >= tables.min_hits) &
                (chi2 < to_real(hits) * SeedingConfig::kChi2PerHit + SeedingConfig::kChi2Offset);
    if (step.round > 0 && any(fits)) fits &= unused_hits_score(job, hough, nearby) > cost;
    const Real curvature = gather(hough.curvature, row) + line.curvature;
    if (none(fits)) return;
    keep(job, nearby, fits, cell, hits, AmbiguityConfig::kScoreOfUnitWeight - cost * 0.5F,
         tables.has_field ? curvature / tables.field.central_bend : Real(tables.max_q_over_pt));
  }

  SAGITTA_INLINE static Real fit_nearest(const Job& job, const Hough2DGrid& hough, Nearby* nearby, LineSums& line,
                                         float gate) {
    LineSums next;
    for (int layer = 0; layer < job.tables.layer_count; ++layer) {
      Nearby& near = nearby[layer];
      const Real expected = line.offset + line.curvature * near.slope;
      const Real residual = choose_nearest(near, expected);
      const Mask taken = near.reached & (Real(square(residual - expected)) * hough.weight[layer] < gate);
      next.add(select(taken, hough.weight[layer], 0.0F), near.slope, residual);
      near.chosen = choose(taken, near.chosen, hole_entry(layer));
    }
    line = next;
    return line.solve(job.tables.has_field);
  }

  SAGITTA_INLINE static void look_up(const Job& job, const Hough2DGrid& hough, int layer, const SeedRows& row,
                                     Int phi_fixed, Int reach, Nearby& near) {
    const int begin = first_hit_of(job, layer);
    const int end = first_hit_of(job, layer + 1);
    const auto [shift, slope] = row.read(hough.shifts + static_cast<std::ptrdiff_t>(layer * hough.rows));
    const Int predicted = phi_fixed + shift;
    const GridLanes grid(Records(job.work.grids, layer));
    const Int next = gather(job.work.bin_start, grid.first_bin + grid.phi_bin_of(predicted));
    near.slope = slope;
    near.reached = (reach > layer) & all_lanes_if(begin < end);
    SAGITTA_UNROLL for (int i = 0; i < kNear; ++i) {
      const Int hit = next + (i - 1);
      const Int wrapped = choose(hit < begin, end - 1, choose(hit >= end, hit - (end - begin), hit));
      near.hit[i] = choose(near.reached, min(wrapped, end - 1), 0);
      near.residual[i] = to_radians(gather(job.work.phi_fixed, near.hit[i]) - predicted);
    }
  }

  SAGITTA_INLINE static Real choose_nearest(Nearby& near, Real expected) {
    Real residual = near.residual[0];
    near.chosen = near.hit[0];
    SAGITTA_UNROLL for (int i = 1; i < kNear; ++i) {
      const Mask nearer = abs(near.residual[i] - expected) < abs(residual - expected);
      residual = select(nearer, near.residual[i], residual);
      near.chosen = choose(nearer, near.hit[i], near.chosen);
    }
    return residual;
  }

  /// The log-odds of a perfect track through the hits that earlier passes left, against the many tries of a pass.
  SAGITTA_INLINE static Real unused_hits_score(const Job& job, const Hough2DGrid& hough, const Nearby* nearby) {
    Real score = -rough_log(static_cast<float>(hough.rows) * static_cast<float>(1 << hough.bin_bits)) +
                 SeedingConfig::kLogOfExpectedPeaks;
    for (int layer = 0; layer < job.tables.layer_count; ++layer) {
      const Int hit = nearby[layer].chosen;
      const auto left = static_cast<float>(std::max(
          job.work.counters->marked_bins[layer] / std::max(hough.half_width[layer] >> (31 - hough.bin_bits), 1), 1));
      const Real gain = rough_log(hough.weight[layer] * kTwoPi / (left * left)) * 0.5F;
      score += select((hit >= 0) & (gather(job.work.is_used, max(hit, 0)) == 0), gain, 0.0F);
    }
    return score;
  }

  SAGITTA_INLINE static void keep(const Job& job, const Nearby* nearby, Mask fits, Int cell, Int hits, Real score,
                                  Real q_over_pt) {
    const int layers = job.tables.layer_count;
    PerLane<int> chosen[kMaxLayers2D];
    for (int layer = 0; layer < layers; ++layer) store(nearby[layer].chosen, chosen[layer].of);
    const PerLane<int> id(cell);
    const PerLane<int> hit_count(hits);
    const PerLane<float> score_of(score);
    const PerLane<float> q_over_pt_of(q_over_pt);
    int place = reserve(job, job.work.counters->candidates, count(fits), job.candidate_capacity);
    for (const int lane : LanesOf(fits)) {
      if (place >= job.candidate_capacity) return;
      int length = layers;
      while (chosen[length - 1][lane] < 0) --length;
      int* entries = entries_of(job, place);
      for (int i = 0; i < length; ++i) entries[i] = chosen[length - 1 - i][lane];
      shortlist(job, place);
      job.work.candidates[place++] = {score_of[lane],  q_over_pt_of[lane],    0, id[lane], 0, length,
                                      hit_count[lane], CandidateStatus::kOpen};
    }
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
