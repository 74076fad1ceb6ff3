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

  SAGITTA_INLINE Cast(const Job& job, const Pivot& pivot, float side, const int* first, int left) {
    const int link = *first >> kHitBits;
    const Int voters = load(first);
    valid = first_lanes(left) & (voters >> kHitBits == link);
    const Int hits = choose(valid, voters, *first) & kHitMask;
    const Workspace& work = job.work;
    const Chords chords(pivot,
                        {gather(work.x, hits), gather(work.y, hits), gather(work.z, hits), gather(work.radius, hits)});
    votes = kMethod == Method::kDisplaced ? cast_free_votes(pivot, pivot.links[link], side, chords)
                                          : cast_votes(job, pivot, pivot.links[link], side, chords);
  }
};

/// The votes of a pivot's inner side. A GPU thread keeps them in its local memory: shared memory has room for a quarter
/// as many, and measures a third slower.
struct Accumulator {
  int voters[kVoterSlots];
  float curvature[kVoterSlots], var_curvature[kVoterSlots];
  float slope[kVoterSlots], var_slope[kVoterSlots];
  int size;

  template <Method kMethod>
  SAGITTA_INLINE void cast(const Job& job, const Pivot& pivot) {
    for (int first = 0; first < size;) {
      const Cast<kMethod> cast(job, pivot, -1, voters + first, size - first);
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
  const int votes = std::min(inner.size - first, 32);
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

template <int kMost, int kPerOuter>
SAGITTA_INLINE void match_votes(const Accumulator& inner, const Votes& outer, Mask valid, const int* outer_voters,
                                BestPeaks<kMost, kPerOuter>& best) {
  static_assert(kPerOuter <= 2);
  Real least[2] = {tuning::kPeakChi2, tuning::kPeakChi2};
  Int partner[2] = {-1, -1};
  for (int first = 0; first < inner.size; first += 32) {
    for (unsigned near = near_votes(inner, first, outer, valid); near != 0; near &= near - 1) {
      const int vote = first + lowest_bit(near);
      const Real both_curvature = outer.var_curvature + inner.var_curvature[vote];
      const Real both_slope = outer.var_slope + inner.var_slope[vote];
      const Real chi2 = (Real(square(outer.curvature - inner.curvature[vote])) * both_slope +
                         Real(square(outer.slope - inner.slope[vote])) * both_curvature) /
                        (both_curvature * both_slope);
      if constexpr (kPerOuter == 2) {
        partner[1] = choose(chi2 < least[0], partner[0], choose(chi2 < least[1], vote, partner[1]));
        least[1] = min(max(chi2, least[0]), least[1]);
      }
      partner[0] = choose(chi2 < least[0], vote, partner[0]);
      least[0] = min(chi2, least[0]);
    }
  }
  if (none(valid & (partner[0] >= 0))) return;
  const PerLane<float> curvature(outer.curvature);
  const PerLane<float> variance(outer.var_curvature);
  for (int rank = 0; rank < kPerOuter; ++rank) {
    const PerLane<float> chi2(least[rank]);
    const PerLane<int> vote(partner[rank]);
    for (const int lane : LanesOf(valid & (partner[rank] >= 0))) {
      const float inner_variance = inner.var_curvature[vote[lane]];
      best.offer({chi2[lane], outer_voters[lane] & kHitMask, inner.voters[vote[lane]] & kHitMask,
                  variance[lane] < inner_variance ? curvature[lane] : inner.curvature[vote[lane]],
                  std::min(variance[lane], inner_variance)});
    }
  }
}

template <Method kMethod, class Best>
SAGITTA_INLINE void find_peaks(const Job& job, const Pivot& pivot, Best& best) {
  const Slice& slice = *pivot.slice;

  Accumulator inner;
  int outer[kVoterSlots];
  Ballot<kMethod> inner_ballot(0, slice.inner_links, -1);
  while ((inner.size = inner_ballot.fill(job, pivot, inner.voters)) > 0) {
    Ballot<kMethod> outer_ballot(slice.inner_links, slice.outer_links, +1);
    bool is_cast = false;
    while (const int size = outer_ballot.fill(job, pivot, outer)) {
      if (!is_cast) inner.cast<kMethod>(job, pivot);
      is_cast = true;
      for (int first = 0; first < size;) {
        const Cast<kMethod> cast(job, pivot, +1, outer + first, size - first);
        match_votes(inner, cast.votes, cast.valid, outer + first, best);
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
