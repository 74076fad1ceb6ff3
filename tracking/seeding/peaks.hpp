// A peak is an inner and an outer vote of a pivot that agree: three hits on one track.
//
// Votes are few, so the accumulator lists them with their errors and has no bins to fall between. Without the beam
// line two agree if their directions differ by no more than the softest track turns.
#pragma once

#include "tracking/seeding/doublet_search.hpp"
#include "tracking/simd/atomics.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

struct Peak {
  float chi2;
  int outer, inner;
  float curvature, var_curvature;

  SAGITTA_INLINE bool beats(const Peak& other) const {
    return chi2 != other.chi2 ? chi2 < other.chi2 : outer < other.outer;
  }
};

/// The sharpest peaks of a pivot, best first and `kPerOuter` for each outer hit. Of two inner hits that tie the first
/// is kept, within a roomful of voters or not.
template <int kMost, int kPerOuter>
struct BestPeaks {
  Peak peaks[kMost];
  int count = 0;
  int outer_voters = 0;  ///< the tries that chance had

  SAGITTA_INLINE void offer(const Peak& peak) {
    int place = 0;
    for (int rivals = 0; place < count && (peaks[place].outer != peak.outer || ++rivals < kPerOuter);) ++place;
    if (place == kMost) --place;
    if (place == count) {
      ++count;
    } else if (!peak.beats(peaks[place])) {
      return;
    }
    for (; place > 0 && peak.beats(peaks[place - 1]); --place) peaks[place] = peaks[place - 1];
    peaks[place] = peak;
  }
};

/// The votes of as many voters from `first` on as a vector holds and have one link.
template <Method kMethod>
struct Cast {
  Mask valid;
  Votes votes;

  SAGITTA_INLINE Cast(const Job& job, const Pivot& pivot, float side, const Voters& voters, int first)
      : valid(voters.alike(first)) {
    const Chords chords = voters.chords(job.work, pivot, first, valid);
    const Link& link = pivot.links[voters.link(first)];
    votes = kMethod == Method::kDisplaced ? cast_free_votes(pivot, link, side, chords)
                                          : cast_votes(pivot, link, side, chords);
  }
};

/// The votes of a pivot's inner side. A GPU thread keeps them in its local memory: shared memory has room for a quarter
/// as many, and measures a third slower.
struct Accumulator {
  Voters voters;
  float curvature[Voters::kSlots], var_curvature[Voters::kSlots];
  float slope[Voters::kSlots], var_slope[Voters::kSlots];

  [[nodiscard]] SAGITTA_INLINE Votes operator[](int vote) const {
    return {curvature[vote], var_curvature[vote], slope[vote], var_slope[vote]};
  }

  template <Method kMethod>
  SAGITTA_INLINE void cast(const Job& job, const Pivot& pivot) {
    for (int first = 0; first < voters.size();) {
      const Cast<kMethod> cast(job, pivot, -1, voters, first);
      store(cast.votes.curvature, curvature + first);
      store(cast.votes.var_curvature, var_curvature + first);
      store(cast.votes.slope, slope + first);
      store(cast.votes.var_slope, var_slope + first);
      first += count(cast.valid);
    }
  }
};

/// One bit for each of up to 32 inner votes that may agree with an outer one. Few do, and this needs no division.
SAGITTA_INLINE unsigned near_votes(const Accumulator& inner, int first, const Votes& outer, Mask valid) {
  constexpr float kReach = 1.01F * tuning::kPeakChi2;  // so that rounding loses none
  const Real slope_reach = select(valid, outer.var_slope * kReach, -INFINITY);
  const Real curvature_reach = outer.var_curvature * kReach;
  const int votes = std::min(inner.voters.size() - first, 32);
  unsigned near = 0;
  for (int vote = first + (votes - 1) / kAtOnce * kAtOnce; vote >= first; vote -= kAtOnce) {
    SAGITTA_UNROLL for (int i = kAtOnce - 1; i >= 0; --i) {
      Mask agrees =
          square(outer.slope - inner.slope[vote + i]) < Real(inner.var_slope[vote + i]) * kReach + slope_reach;
      // A lone lane is seldom near in slope, and gains by reading no more.
      if (kLanes > 1)
        agrees &= square(outer.curvature - inner.curvature[vote + i]) <
                  Real(inner.var_curvature[vote + i]) * kReach + curvature_reach;
      near = 2 * near + (any(agrees) ? 1 : 0);
    }
  }
  return near & ~0U >> (32 - votes);
}

/// Offers the best partners of the outer votes that were cast from voter `first_outer` on.
template <Method kMethod, int kMost, int kPerOuter>
SAGITTA_INLINE void match_votes(const Job& job, const Pivot& pivot, const Accumulator& inner,
                                const Voters& outer_voters, int first_outer, const Cast<kMethod>& cast,
                                BestPeaks<kMost, kPerOuter>& best) {
  static_assert(kPerOuter <= 2);
  const auto sought = [&](const Votes& votes, int link) __attribute__((always_inline)) {
    return kMethod == Method::kDisplaced ? all_lanes_if(true) : are_sought(job, pivot, pivot.links[link], votes);
  };
  const Votes& outer = cast.votes;
  // Across gaps the nearest layers go first, since the hits between a seed's are not looked for.
  constexpr float kPerHoleCost = tuning::kPeakChi2 / 2;
  constexpr float kWorst = kMethod == Method::kGaps ? INFINITY : tuning::kPeakChi2;
  Real least[2] = {kWorst, kWorst};
  Int partner[2] = {-1, -1};
  for (int first = 0; first < inner.voters.size(); first += 32) {
    for (unsigned near = near_votes(inner, first, outer, cast.valid); near != 0; near &= near - 1) {
      const int vote = first + lowest_bit(near);
      const Votes other = inner[vote];
      const Real both_curvature = outer.var_curvature + other.var_curvature;
      const Real both_slope = outer.var_slope + other.var_slope;
      Real chi2 = select(sought(other, inner.voters.link(vote)),
                         (Real(square(outer.curvature - other.curvature)) * both_slope +
                          Real(square(outer.slope - other.slope)) * both_curvature) /
                             (both_curvature * both_slope),
                         INFINITY);
      if constexpr (kMethod == Method::kGaps) {
        const float holes =
            pivot.links[inner.voters.link(vote)].hole_cost + pivot.links[outer_voters.link(first_outer)].hole_cost;
        chi2 = select(chi2 < tuning::kPeakChi2, chi2 + kPerHoleCost * holes, INFINITY);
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
  const Mask valid = cast.valid & sought(outer, outer_voters.link(first_outer));
  const PerLane<float> curvature(outer.curvature);
  const PerLane<float> variance(outer.var_curvature);
  for (int rank = 0; rank < kPerOuter; ++rank) {
    const PerLane<float> chi2(least[rank]);
    const PerLane<int> vote(partner[rank]);
    for (const int lane : LanesOf(valid & (partner[rank] >= 0))) {
      const float inner_variance = inner.var_curvature[vote[lane]];
      best.offer({chi2[lane], outer_voters.hit(first_outer + lane), inner.voters.hit(vote[lane]),
                  variance[lane] < inner_variance ? curvature[lane] : inner.curvature[vote[lane]],
                  std::min(variance[lane], inner_variance)});
    }
  }
}

/// Looks in the nearest so many windows of either side.
template <Method kMethod, class Best>
SAGITTA_INLINE void find_peaks(const Job& job, const Pivot& pivot, int inner_links, int outer_links, Best& best) {
  Accumulator inner;
  Voters outer;
  Ballot<kMethod> inner_ballot(0, inner_links, -1);
  bool is_crowded = false;
  while (!is_crowded && inner_ballot.fill(job, pivot, inner.voters)) {
    Ballot<kMethod> outer_ballot(pivot.slice->inner_links, outer_links, +1);
    const auto has_too_many_pairs = [&]() __attribute__((always_inline)) {
      return inner_ballot.voters_seen() * outer_ballot.voters_seen() >
             (job.tables.has_strips ? int{tuning::kMaxPairsAmongGhosts} : int{tuning::kMaxPairsOfVoters});
    };
    for (bool is_cast = false; outer_ballot.fill(job, pivot, outer) && !has_too_many_pairs(); is_cast = true) {
      if (!is_cast) inner.cast<kMethod>(job, pivot);
      for (int first = 0; first < outer.size();) {
        const Cast<kMethod> cast(job, pivot, +1, outer, first);
        match_votes(job, pivot, inner, outer, first, cast, best);
        first += count(cast.valid);
      }
    }
    best.outer_voters = outer_ballot.voters_seen();
    is_crowded = outer_ballot.is_crowded() || has_too_many_pairs();
  }
  // Devices differ in how far they get before they notice, so no peak of such a pivot counts.
  if (is_crowded || inner_ballot.is_crowded()) {
    best.count = 0;
    Atomics{job.shared}.add(job.work.tally->crowded_pivots, 1);
  }
  if (kMethod == Method::kPrompt) job.work.is_behind_gap[pivot.hit] |= inner_ballot.hits_seen() == 0 ? 1 : 0;
}

template <Method kMethod, class Best>
SAGITTA_INLINE void find_peaks(const Job& job, const Pivot& pivot, Best& best) {
  find_peaks<kMethod>(job, pivot, pivot.slice->inner_links, pivot.slice->outer_links, best);
}

/// Of the layers that a peak skips.
SAGITTA_INLINE float hole_cost_of(const Job& job, const Pivot& pivot, const Peak& peak) {
  float cost = 0;
  for (const int hit : {peak.inner, peak.outer}) {
    const Link* link = pivot.links;
    while (link->layer != job.work.layer[hit]) ++link;
    cost += link->hole_cost;
  }
  return cost;
}

/// The name is another for each peak of each pivot in each pass.
template <class Best>
SAGITTA_INLINE Seed seed_of(const Pass& pass, const Pivot& pivot, const Best& best, int rank) {
  const Peak& peak = best.peaks[rank];
  float rarity = 0;
  if (pivot.slice->counts_voters) {
    const Real log_of_tries = rough_log(static_cast<float>(best.outer_voters + 1));
    rarity = PerLane<float>(max(tuning::kLogOfUsualVotes - log_of_tries, 0.0F))[0];
  }
  return {{peak.inner, pivot.hit, peak.outer},
          (pivot.hit * kMostPasses + pass.number) * tuning::kTripletsPerPivot + rank,
          peak.curvature,
          peak.var_curvature,
          0,
          rarity,
          best.outer_voters > tuning::kManyVoters};
}

}  // namespace sagitta::tracking::SAGITTA_LANES
