// A peak is an inner and an outer vote of a middle hit that agree: three hits on one track.
//
// Votes are few, so the accumulator lists them with their errors and has no bins to fall between. Without the beam
// line two agree if their directions differ by no more than the softest track turns.
#pragma once

#include "tracking/seeding/config.hpp"
#include "tracking/seeding/doublet_search.hpp"
#include "tracking/simd/atomics.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

struct Peak {
  float chi2;
  int outer, inner;
  float transverse, var_transverse;

  SAGITTA_INLINE bool is_better_than(const Peak& other) const {
    return chi2 != other.chi2 ? chi2 < other.chi2 : outer < other.outer;
  }
};

/// The peaks of a middle hit with the least chi2, best first, and at most `kPerOuter` for each outer hit. Of two inner
/// hits that tie the first is kept, whatever the size of the batches.
template <int kMost, int kPerOuter>
struct BestPeaks {
  Peak peaks[kMost];
  int count = 0;
  int outer_doublets = 0;  ///< the number of trials

  SAGITTA_INLINE void offer(const Peak& peak) {
    int place = 0;
    for (int same_outer = 0; place < count && (peaks[place].outer != peak.outer || ++same_outer < kPerOuter);) ++place;
    if (place == kMost) --place;
    if (place == count) {
      ++count;
    } else if (!peak.is_better_than(peaks[place])) {
      return;
    }
    for (; place > 0 && peak.is_better_than(peaks[place - 1]); --place) peaks[place] = peaks[place - 1];
    peaks[place] = peak;
  }
};

/// The votes of as many doublets from `first` on as a vector holds and have one window.
template <Method kMethod>
struct VoteVector {
  Mask valid;
  Votes votes;

  SAGITTA_INLINE VoteVector(const Job& job, const MiddleHit& middle, float side, const Doublets& doublets, int first)
      : valid(doublets.alike(first)) {
    const Chords chords = doublets.chords(job.work, middle, first, valid);
    const LayerPairWindow& window = middle.windows[doublets.window(first)];
    votes = kMethod == Method::kDisplaced ? cast_displaced_votes(middle, window, side, chords)
                                          : cast_votes(middle, window, side, chords);
  }
};

/// The votes of a middle hit's inner side. A GPU thread keeps them in its local memory: shared memory has room for a
/// quarter as many, and measures a third slower.
struct Accumulator {
  Doublets doublets;
  float transverse[Doublets::kSlots], var_transverse[Doublets::kSlots];
  float slope[Doublets::kSlots], var_slope[Doublets::kSlots];

  [[nodiscard]] SAGITTA_INLINE Votes operator[](int vote) const {
    return {transverse[vote], var_transverse[vote], slope[vote], var_slope[vote]};
  }

  template <Method kMethod>
  SAGITTA_INLINE void cast(const Job& job, const MiddleHit& middle) {
    for (int first = 0; first < doublets.size();) {
      const VoteVector<kMethod> cast(job, middle, -1, doublets, first);
      store(cast.votes.transverse, transverse + first);
      store(cast.votes.var_transverse, var_transverse + first);
      store(cast.votes.slope, slope + first);
      store(cast.votes.var_slope, var_slope + first);
      first += count(cast.valid);
    }
  }
};

/// One bit for each of up to 32 inner votes that may agree with an outer one. Few do, and this needs no division.
SAGITTA_INLINE unsigned near_votes(const Accumulator& inner, int first, const Votes& outer, Mask valid) {
  constexpr float kReach = 1.01F * SeedingConfig::kPeakChi2;  // so that rounding loses none
  const Real slope_reach = select(valid, outer.var_slope * kReach, -INFINITY);
  const Real transverse_reach = outer.var_transverse * kReach;
  const int votes = std::min(inner.doublets.size() - first, 32);
  unsigned near = 0;
  for (int vote = first + (votes - 1) / kAtOnce * kAtOnce; vote >= first; vote -= kAtOnce) {
    SAGITTA_UNROLL for (int i = kAtOnce - 1; i >= 0; --i) {
      Mask agrees =
          square(outer.slope - inner.slope[vote + i]) < Real(inner.var_slope[vote + i]) * kReach + slope_reach;
      // A single lane seldom agrees in slope, and saves time by not reading the rest.
      if (kLanes > 1)
        agrees &= square(outer.transverse - inner.transverse[vote + i]) <
                  Real(inner.var_transverse[vote + i]) * kReach + transverse_reach;
      near = 2 * near + (any(agrees) ? 1 : 0);
    }
  }
  return near & ~0U >> (32 - votes);
}

/// Offers the best partners of the outer votes that were cast from doublet `first_outer` on.
template <Method kMethod, int kMost, int kPerOuter>
SAGITTA_INLINE void match_votes(const Job& job, const MiddleHit& middle, const Accumulator& inner,
                                const Doublets& outer_doublets, int first_outer, const VoteVector<kMethod>& cast,
                                BestPeaks<kMost, kPerOuter>& best) {
  static_assert(kPerOuter <= 2);
  const auto in_range = [&](const Votes& votes, int window) SAGITTA_LAMBDA {
    return kMethod == Method::kDisplaced ? all_lanes_if(true)
                                         : are_in_range(job, middle, middle.windows[window], votes);
  };
  const Votes& outer = cast.votes;
  const bool prefers_near = kMethod == Method::kGaps || (kMethod != Method::kAutomaton && job.tables.has_half_layers);
  const float worst = prefers_near ? INFINITY : float{SeedingConfig::kPeakChi2};
  Real least[2] = {worst, worst};
  Int partner[2] = {-1, -1};
  for (int first = 0; first < inner.doublets.size(); first += 32) {
    for (unsigned near = near_votes(inner, first, outer, cast.valid); near != 0; near &= near - 1) {
      const int vote = first + lowest_bit(near);
      const Votes other = inner[vote];
      const Real both_transverse = outer.var_transverse + other.var_transverse;
      const Real both_slope = outer.var_slope + other.var_slope;
      Real chi2 = select(in_range(other, inner.doublets.window(vote)),
                         (Real(square(outer.transverse - other.transverse)) * both_slope +
                          Real(square(outer.slope - other.slope)) * both_transverse) /
                             (both_transverse * both_slope),
                         INFINITY);
      if (prefers_near) {
        const float holes = middle.windows[inner.doublets.window(vote)].hole_cost +
                            middle.windows[outer_doublets.window(first_outer)].hole_cost;
        chi2 = select(chi2 < SeedingConfig::kPeakChi2, chi2 + SeedingConfig::kChi2PerHoleCost * holes, INFINITY);
      }
      if constexpr (kPerOuter == 2) {
        partner[1] = choose(chi2 < least[0], partner[0], choose(chi2 < least[1], vote, partner[1]));
        least[1] = min(max(chi2, least[0]), least[1]);
      }
      partner[0] = choose(chi2 < least[0], vote, partner[0]);
      least[0] = min(chi2, least[0]);
    }
  }
  if (none(cast.valid & (partner[0] >= 0))) return;
  const Mask valid = cast.valid & in_range(outer, outer_doublets.window(first_outer));
  const PerLane<float> transverse(outer.transverse);
  const PerLane<float> variance(outer.var_transverse);
  for (int rank = 0; rank < kPerOuter; ++rank) {
    const PerLane<float> chi2(least[rank]);
    const PerLane<int> vote(partner[rank]);
    for (const int lane : LanesOf(valid & (partner[rank] >= 0))) {
      const float inner_variance = inner.var_transverse[vote[lane]];
      best.offer({chi2[lane], outer_doublets.hit(first_outer + lane), inner.doublets.hit(vote[lane]),
                  variance[lane] < inner_variance ? transverse[lane] : inner.transverse[vote[lane]],
                  std::min(variance[lane], inner_variance)});
    }
  }
}

SAGITTA_INLINE int worthwhile_hits(const Job& job, const MiddleHit& middle) {
  const bool has_time = job.work.time != nullptr && middle.windows->time_margin > 0;
  const float density = static_cast<float>(indexed_hits(job)) /
                        (SeedingConfig::kUsualHitsPerLayer * static_cast<float>(job.tables.live_layers));
  return static_cast<int>(std::min(middle.slice->worthwhile_hits * (has_time ? 1 : std::max(density, 1.0F)),
                                   float{SeedingConfig::kMaxWindowHits}));
}

/// Looks in the nearest so many windows of either side.
template <Method kMethod, class Best>
SAGITTA_INLINE void find_peaks(const Job& job, const MiddleHit& middle, int inner_windows, int outer_windows,
                               Best& best) {
  const bool is_optional = middle.slice->worthwhile_hits > 0;
  const int most_hits = is_optional ? worthwhile_hits(job, middle) : int{SeedingConfig::kMaxWindowHits};
  Accumulator inner;
  Doublets outer;
  DoubletSearch<kMethod> inner_search(0, inner_windows, -1, most_hits);
  bool is_crowded = false;
  while (!is_crowded && inner_search.fill(job, middle, inner.doublets)) {
    DoubletSearch<kMethod> outer_search(middle.slice->inner_windows, outer_windows, +1, most_hits);
    const auto has_too_many_pairs = [&]() SAGITTA_LAMBDA {
      return inner_search.doublets_seen() * outer_search.doublets_seen() >
             (job.tables.has_strips ? int{SeedingConfig::kMaxDoubletPairsOnStrips}
                                    : int{SeedingConfig::kMaxDoubletPairs});
    };
    for (bool has_votes = false; outer_search.fill(job, middle, outer) && !has_too_many_pairs(); has_votes = true) {
      if (!has_votes) inner.cast<kMethod>(job, middle);
      for (int first = 0; first < outer.size();) {
        const VoteVector<kMethod> cast(job, middle, +1, outer, first);
        match_votes(job, middle, inner, outer, first, cast, best);
        first += count(cast.valid);
      }
    }
    best.outer_doublets = outer_search.doublets_seen();
    is_crowded = outer_search.is_crowded() || has_too_many_pairs();
  }
  // Devices differ in how far they get before they notice, so no peak of such a middle hit counts.
  if (is_crowded || inner_search.is_crowded()) {
    best.count = 0;
    if (!is_optional) Atomics{job.shared}.add(job.work.counters->skipped_middle_hits, 1);
  }
  if (kMethod == Method::kPrompt) job.work.is_behind_gap[middle.hit] |= inner_search.hits_seen() == 0 ? 1 : 0;
}

template <Method kMethod, class Best>
SAGITTA_INLINE void find_peaks(const Job& job, const MiddleHit& middle, Best& best) {
  find_peaks<kMethod>(job, middle, middle.slice->inner_windows, middle.slice->outer_windows, best);
}

/// Of the layers that a peak skips.
SAGITTA_INLINE float hole_cost_of(const Job& job, const MiddleHit& middle, const Peak& peak) {
  float cost = 0;
  for (const int hit : {peak.inner, peak.outer}) {
    const LayerPairWindow* window = middle.windows;
    while (window->layer != job.work.layer[hit]) ++window;
    cost += window->hole_cost;
  }
  return cost;
}

/// Its id is unique among all peaks of all middle hits and passes.
template <class Best>
SAGITTA_INLINE Seed seed_of(const Pass& pass, const MiddleHit& middle, const Best& best, int rank) {
  const Peak& peak = best.peaks[rank];
  float rarity_score = 0;
  if (middle.slice->has_rarity_score) {
    const Real log_trials = rough_log(static_cast<float>(best.outer_doublets + 1));
    rarity_score = PerLane<float>(max(SeedingConfig::kLogOfUsualDoublets - log_trials, 0.0F))[0];
  }
  return {{peak.inner, middle.hit, peak.outer},
          (middle.hit * kMostPasses + pass.number) * SeedingConfig::kTripletsPerHit + rank,
          peak.transverse,
          peak.var_transverse,
          0,
          rarity_score,
          best.outer_doublets > SeedingConfig::kManyDoublets};
}

}  // namespace sagitta::tracking::SAGITTA_LANES
