#pragma once

#include "tracking/fitting/config.hpp"
#include "tracking/fitting/inward_fit.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// Fits each accepted candidate, and lists the input positions of the hits that it keeps, from the outside in.
/// A track that cannot be taken to the z axis is left with none.
struct FitTracks {
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return track_count(job); }

  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const Workspace& work = job.work;
    const Items tracks(first, end);
    PerLane<int> skipped(Int(0));
    PerLane<int> unfitted(Int(0));
    if (job.tables.has_coarse && job.tables.modules.count == 0) {
      for (int lane = 0; lane < end - first; ++lane)
        list_coarse_hits(job, first + lane, skipped.of[lane], unfitted.of[lane]);
    }
    const Int lists = tracks.index * job.stride + load(unfitted.of);
    const Int candidate = gather(work.accepted, tracks.index);
    if (kLanes > 1 && job.tables.modules.count > 0) prefetch_modules(job, first, end);
    // The filter can diverge if it starts near the point where a soft track turns back. It then starts further in.
    for (int restarts = 0;; ++restarts) {
      InwardFit fit(job, candidate, tracks.valid, load(skipped.of));
      Int outliers = 0;
      fit.run(job.tables.modules.count > 0, [&](const InwardFit::Entry& entry) SAGITTA_LAMBDA {
        const PerLane<int> place(lists + fit.hits - 1);
        const PerLane<int> hit(entry.code);
        for (const int lane : LanesOf(entry.used)) work.track_hits[place[lane]] = work.source[hit[lane]];
        outliers += one_if(entry.present & ~entry.used & (entry.code >= 0));
      });
      fit.hits = choose(go_back_to(fit.state, job.tables, 0.0F, 0.0F), fit.hits, 0);
      bool restarts_any = false;
      for (const int lane :
           LanesOf(tracks.valid & (outliers * 2 >= fit.hits) & all_lanes_if(restarts < FittingConfig::kRestarts)))
        restarts_any |= skip_outer_layer(job, work.accepted[first + lane], skipped.of[lane]);
      if (!restarts_any) return write(job, fit, first, tracks.valid, unfitted);
    }
  }

  /// A hit's module is three loads away, each of which misses the cache. Here those of all hits overlap.
  SAGITTA_INLINE static void prefetch_modules(const Job& job, int first, int end) {
    const Workspace& work = job.work;
    for (int track = first; track < end; ++track) {
      const int* const entries = entries_of(job, work.accepted[track]);
      for (int place = 0; place < work.candidates[work.accepted[track]].entries; ++place) {
        const int hit = std::max(entries[place], 0);
        const int source = work.source[hit];
        prefetch(work.x + hit), prefetch(work.y + hit), prefetch(work.z + hit), prefetch(work.layer + hit);
        prefetch(job.tables.modules.frames + work.input_module[source]);
        if (work.input_var0 != nullptr && work.input_var1 != nullptr)
          prefetch(work.input_var0 + source), prefetch(work.input_var1 + source);
      }
    }
  }

  /// Moves the start past the outermost layer. False, and no change, if too few layers would be left.
  SAGITTA_INLINE static bool skip_outer_layer(const Job& job, int candidate, int& entries_skipped) {
    const int* entries = entries_of(job, candidate);
    int layer = job.work.layer[entries[entries_skipped]];
    int layers_left = 0;
    int start = 0;
    for (int place = entries_skipped; place < job.work.candidates[candidate].entries; ++place) {
      if (entries[place] < 0 || job.work.layer[entries[place]] == layer) continue;
      layer = job.work.layer[entries[place]];
      if (layers_left++ == 0) start = place;
    }
    if (layers_left < job.tables.min_hits) return false;
    entries_skipped = start;
    return true;
  }

  /// Lists the coarse hits at a track's outer end, which stay out of its fit unless they are on modules. They would add
  /// next to nothing, and a wrong one, which no hit further out can expose, would spoil it.
  SAGITTA_INLINE static void list_coarse_hits(const Job& job, int track, int& entries_skipped, int& hits) {
    const Workspace& work = job.work;
    const int* entries = entries_of(job, work.accepted[track]);
    for (;; ++entries_skipped) {  // a seed's hits are never coarse
      const int entry = entries[entries_skipped];
      if (entry < 0) continue;
      if (job.tables.surfaces[work.layer[entry]].is_coarse == 0) return;
      work.track_hits[track * job.stride + hits++] = work.source[entry];
    }
  }

  SAGITTA_INLINE static void write(const Job& job, InwardFit& fit, int first, Mask valid,
                                   const PerLane<int>& unfitted) {
    TrackState& state = fit.state;
    const Real secant = sqrt(state.slope * state.slope + 1.0F);
    const Real abs_eta = log(abs(state.slope) + secant);
    const Real eta_by_slope = 1.0F / secant;
    SAGITTA_UNROLL for (int column = 0; column <= kEta; ++column) state.cov(kEta, column) =
        state.cov(kEta, column) * eta_by_slope;
    state.cov(kEta, kEta) = state.cov(kEta, kEta) * eta_by_slope;

    PerLane<float> parameters[kParameters];
    store(state.left(state.at.x, state.at.y), parameters[kD0].of);
    store(atan2(state.sin_phi, state.cos_phi), parameters[kPhi].of);
    store(state.q_over_pt, parameters[kQOverPt].of);
    store(state.at.z, parameters[kZ0].of);
    store(select(state.slope < 0.0F, -abs_eta, abs_eta), parameters[kEta].of);
    PerLane<float> covariance[kCovarianceSize];
    SAGITTA_UNROLL for (int i = 0; i < kCovarianceSize; ++i) store(state.covariance[i], covariance[i].of);
    const PerLane<float> chi2(fit.chi2);
    const PerLane<int> hits(fit.hits);
    const PerLane<int> strips(fit.strips);

    const int per_hit = job.tables.hit_model.coordinates;
    const int unknowns = 2 * per_hit + (job.tables.has_field ? 1 : 0);
    for (const int lane : LanesOf(valid)) {
      if (job.work.perigees != nullptr)
        job.work.perigees[first + lane] = {lane_of(state.at.x, lane), lane_of(state.at.y, lane),
                                           lane_of(state.slope, lane)};
      Track& track = job.work.tracks[first + lane];
      SAGITTA_UNROLL for (int i = 0; i < kParameters; ++i) track.parameters[i] = parameters[i][lane];
      SAGITTA_UNROLL for (int i = 0; i < kCovarianceSize; ++i) track.covariance[i] = covariance[i][lane];
      track.chi2 = chi2[lane];
      track.ndf = per_hit * hits[lane] - strips[lane] - unknowns;
      track.hit_count = hits[lane] > 0 ? hits[lane] + unfitted[lane] : 0;
    }
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
