// A peak is an inner and an outer vote of a pivot that agree: three hits on one track.
//
// Votes are few, so the accumulator lists them with their errors and has no bins to fall between. Without the beam
// line two agree if their directions differ by no more than the softest track turns.
#pragma once

#include "worker/tracking/ballot.hpp"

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
  Real least[2] = {tuning::kPeakChi2, tuning::kPeakChi2};
  Int partner[2] = {-1, -1};
  for (int first = 0; first < inner.voters.size(); first += 32) {
    for (unsigned near = near_votes(inner, first, outer, cast.valid); near != 0; near &= near - 1) {
      const int vote = first + lowest_bit(near);
      const Votes other = inner[vote];
      const Real both_curvature = outer.var_curvature + other.var_curvature;
      const Real both_slope = outer.var_slope + other.var_slope;
      const Real chi2 = select(sought(other, inner.voters.link(vote)),
                               (Real(square(outer.curvature - other.curvature)) * both_slope +
                                Real(square(outer.slope - other.slope)) * both_curvature) /
                                   (both_curvature * both_slope),
                               INFINITY);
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

template <Method kMethod, class Best>
SAGITTA_INLINE void find_peaks(const Job& job, const Pivot& pivot, Best& best) {
  const Slice& slice = *pivot.slice;
  Accumulator inner;
  Voters outer;
  Ballot<kMethod> inner_ballot(0, slice.inner_links, -1);
  while (inner_ballot.fill(job, pivot, inner.voters)) {
    Ballot<kMethod> outer_ballot(slice.inner_links, slice.outer_links, +1);
    for (bool is_cast = false; outer_ballot.fill(job, pivot, outer); is_cast = true) {
      if (!is_cast) inner.cast<kMethod>(job, pivot);
      for (int first = 0; first < outer.size();) {
        const Cast<kMethod> cast(job, pivot, +1, outer, first);
        match_votes(job, pivot, inner, outer, first, cast, best);
        first += count(cast.valid);
      }
    }
  }
}

/// The name is another for each peak of each pivot in each pass.
SAGITTA_INLINE Seed seed_of(const Pass& pass, const Pivot& pivot, const Peak& peak, int rank) {
  return {{peak.inner, pivot.hit, peak.outer},
          (pivot.hit * kMostPasses + pass.number) * tuning::kTripletsPerPivot + rank,
          peak.curvature,
          peak.var_curvature,
          0};
}

}  // namespace sagitta::tracking::SAGITTA_LANES
