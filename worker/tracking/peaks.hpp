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
    if (chi2 != other.chi2) return chi2 < other.chi2;
    return outer != other.outer ? outer < other.outer : inner < other.inner;
  }
};

/// The sharpest peaks of a pivot, best first and `kPerOuter` for each outer hit, in whatever order they are offered.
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

template <int kInnerRoom, int kOuterRoom, int kMost, int kPerOuter>
SAGITTA_INLINE void match_votes(const Accumulator<kInnerRoom>& inner, int inner_count,
                                const Accumulator<kOuterRoom>& outer, int outer_count,
                                BestPeaks<kMost, kPerOuter>& best) {
  static_assert(kPerOuter <= 2);
  for (int first = 0; first < outer_count; first += kLanes) {
    const Mask valid = first_lanes(outer_count - first);
    const Real curvature = select(valid, load(outer.curvature + first), 0.0F);
    const Real slope = select(valid, load(outer.slope + first), 0.0F);
    const Real var_curvature = select(valid, load(outer.var_curvature + first), 1.0F);
    const Real var_slope = select(valid, load(outer.var_slope + first), 1.0F);
    Real least[2] = {tuning::kPeakChi2, tuning::kPeakChi2};
    Int partner[2] = {-1, -1};
    for (int vote = 0; vote < inner_count; ++vote) {
      const Real both_curvature = var_curvature + inner.var_curvature[vote];
      const Real both_slope = var_slope + inner.var_slope[vote];
      const Real chi2 = (Real(square(curvature - inner.curvature[vote])) * both_slope +
                         Real(square(slope - inner.slope[vote])) * both_curvature) /
                        (both_curvature * both_slope);
      if constexpr (kPerOuter == 2) {
        partner[1] = choose(chi2 < least[0], partner[0], choose(chi2 < least[1], vote, partner[1]));
        least[1] = min(max(chi2, least[0]), least[1]);
      }
      partner[0] = choose(chi2 < least[0], vote, partner[0]);
      least[0] = min(chi2, least[0]);
    }
    for (int rank = 0; rank < kPerOuter; ++rank) {
      const PerLane<float> chi2(least[rank]);
      const PerLane<int> vote(partner[rank]);
      for (const int lane : LanesOf(valid & (partner[rank] >= 0))) {
        const bool is_outer_sharper = outer.var_curvature[first + lane] < inner.var_curvature[vote[lane]];
        best.offer({chi2[lane], outer.hit[first + lane], inner.hit[vote[lane]],
                    is_outer_sharper ? outer.curvature[first + lane] : inner.curvature[vote[lane]],
                    std::min(outer.var_curvature[first + lane], inner.var_curvature[vote[lane]])});
      }
    }
  }
}

/// On the GPU each thread has one in shared memory; an odd size keeps the threads in different banks.
using InnerVotes = Accumulator<kLanes == 1 ? 15 : 256>;

template <Method kMethod, class Best>
SAGITTA_INLINE void find_peaks(const Job& job, const Pivot& pivot, InnerVotes& inner, Best& best) {
  const Slice& slice = *pivot.slice;
  const Link* links = job.tables.links + slice.first_link;
  Accumulator<kLanes == 1 ? 1 : 256> outer;
  Ballot<kMethod> inner_ballot(links, slice.inner_links, -1);
  while (const int inner_count = inner_ballot.fill(job, pivot, inner)) {
    Ballot<kMethod> outer_ballot(links + slice.inner_links, slice.outer_links, +1);
    while (const int outer_count = outer_ballot.fill(job, pivot, outer))
      match_votes(inner, inner_count, outer, outer_count, best);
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
