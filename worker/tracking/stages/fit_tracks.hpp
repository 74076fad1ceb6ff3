// The final fit: a Kalman filter from each track's outermost hit to the z axis, with no beam constraint.
#pragma once

#include "worker/tracking/lists.hpp"
#include "worker/tracking/road.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// The filter of a vector of accepted tracks, one entry of their paths at a time.
class InwardFit {
 public:
  SAGITTA_INLINE InwardFit(const Job& job, const Items& tracks, const int* entries, Int first_entry, Int length)
      : job_(job), entries_(entries), first_entry_(first_entry), length_(choose(tracks.valid, length, 0)) {
    const Workspace& work = job.work;
    const Real q_over_pt = gather(work.accepted, &Accepted::q_over_pt, tracks.index);
    const Int outer_hit = gather(entries, first_entry);
    q_over_pt2_ = square(q_over_pt);
    state = start_at(job, outer_hit, gather(work.accepted, &Accepted::middle_hit, tracks.index), kInwards, q_over_pt,
                     loose_variance(outer_hit, gather(work.accepted, &Accepted::inner_hit, tracks.index)));
  }

  /// Calls `after(place, entry, layer, used, crossing)` behind each entry; `used` is false for holes and outliers.
  template <class After>
  SAGITTA_INLINE void run(After after) {
    const Tables& tables = job_.tables;
    Int previous_layer = -1;
    Mask dropped_last = all_lanes_if(false);
    for (int place = 0; any(length_ > place); ++place) {
      Mask present = length_ > place;
      const Int entry = gather(entries_, first_entry_ + choose(present, place, 0));
      const Mask is_hit = entry >= 0;
      const Point point = hit_at(job_.work, max(entry, 0));
      const Int layer = choose(is_hit, gather(job_.work.layer, max(entry, 0)), Int(hole_entry(0)) - entry);
      const Records surface(tables.surfaces, layer);
      Mask arrived = present;
      if (place > 0) {
        const Real position = surface[&Surface::position];
        const Target target{select(is_hit, point.radius2(), square(position)), select(is_hit, point.z, position), surface[&Surface::is_disc] != 0};
        arrived = advance(state, tables.field, target, arc_to(state, target), present);
      }
      const Crossing crossing(state, surface);
      const Expectation expected(state, crossing);
      const Residual residual = expected.residual(state, crossing, point);
      const Real hit_chi2 = expected.chi2(residual);
      // Two misfits in a row are a kink rather than outliers, and the hits inside it matter most.
      const Mask used = arrived & is_hit & ((hit_chi2 < tuning::kOutlierChi2) | dropped_last);
      dropped_last = (is_hit & ~used) | (~is_hit & dropped_last);
      update(state, expected, residual, used);
      chi2 += select(used, hit_chi2, 0.0F);
      hits += one_if(used);
      if (tables.has_material) cross_material(state, crossing, surface, q_over_pt2_, kInwards, arrived & (layer != previous_layer));
      previous_layer = layer;
      after(place, entry, layer, present, used, crossing);
    }
  }

  TrackState state;
  Real chi2 = 0.0F;
  Int hits = 0;

 private:
  /// Far more than the error of q/pT that the lever arm allows.
  [[nodiscard]] SAGITTA_INLINE Real loose_variance(Int outer_hit, Int inner_hit) const {
    const Tables& tables = job_.tables;
    if (!tables.has_field) return 0.0F;
    const Records surface(tables.surfaces, gather(job_.work.layer, outer_hit));
    const Real per_lever2 = 1.0F / max(square(gather(job_.work.radius, outer_hit) - gather(job_.work.radius, inner_hit)), 1.0F);
    const Real var_curvature = (surface[&Surface::var_rphi] * per_lever2 * 64.0F + surface[&Surface::scattering] * q_over_pt2_ * 4.0F) * per_lever2;
    const float bend2 = std::max(tables.field.central_bend * tables.field.central_bend, 1e-12F);
    return min(var_curvature * (tuning::kLooseStart / bend2), 25 * tables.max_q_over_pt * tables.max_q_over_pt);
  }

  const Job& job_;
  const int* entries_;
  Int first_entry_, length_;
  Real q_over_pt2_;
};

/// Adds the further hits that a particle leaves where modules overlap. They lie at another depth of the same layer.
struct CollectOverlaps {
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return job.tables.has_overlaps ? track_count(job) : 0; }

  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const Workspace& work = job.work;
    const Items tracks(first, end);
    const Int length = gather(work.accepted, &Accepted::entries, tracks.index);
    InwardFit fit(job, tracks, work.candidate_entries, gather(work.accepted, &Accepted::candidate, tracks.index) * job.tables.longest_path, length);
    PerLane<int> written(Int(0));
    const auto append = [&](Int entry, Mask lanes) __attribute__((always_inline)) {
      const PerLane<int> entry_of(entry);
      for (const int lane : LanesOf(lanes)) entries_of_track(job, first + lane)[written.of[lane]++] = entry_of[lane];
    };
    fit.run([&](int /*place*/, Int entry, Int layer, Mask present, Mask used, const Crossing& crossing) __attribute__((always_inline)) {
      append(entry, present);
      const Records surface(job.tables.surfaces, layer);
      const Real thickness = surface[&Surface::half_thickness] * 2.0F;
      const Expectation widest(fit.state, crossing, square(thickness * crossing.obliquity));
      const Road road(job, fit.state, surface, Records(work.grids, layer), crossing, widest, thickness, tuning::kOverlapChi2);
      const Point own = hit_at(work, max(entry, 0));
      Int added = 0;
      road.for_each_hit(job, used & (thickness > 0.0F), [&](Int hit, Mask there) __attribute__((always_inline)) {
        const Point point = hit_at(work, hit);
        const Real depth = widest.residual(fit.state, crossing, point).depth;
        const Expectation expected(fit.state, crossing, square(depth));
        const Real gap = abs(select(crossing.is_disc, point.z - own.z, sqrt(point.radius2()) - sqrt(own.radius2())));
        const Real var_gap = select(crossing.is_disc, surface[&Surface::var_z], surface[&Surface::var_r]);
        constexpr float kSensorThickness = 0.15F;  // mm; hits nearer in depth are in one sensor, from two particles
        const Mask overlaps = there & (gather(work.round, hit) != kUsedHit) & (hit != entry) & (added < kHitsPerLayer - 1) &
                              (square(gap) > var_gap * 32.0F + kSensorThickness * kSensorThickness) &
                              (expected.chi2(expected.residual(fit.state, crossing, point)) < tuning::kOverlapChi2);
        append(hit, overlaps);
        added += one_if(overlaps);
      });
    });
    const PerLane<float> q_over_pt(fit.state.q_over_pt);
    for (const int lane : LanesOf(tracks.valid)) {
      Accepted& accepted = work.accepted[first + lane];
      accepted.entries = written[lane];
      if (job.tables.has_field && fabsf(q_over_pt[lane]) < 4 * job.tables.max_q_over_pt) accepted.q_over_pt = q_over_pt[lane];
    }
  }
};

/// Writes each track, and turns its entries into the input positions of the hits that it kept,
/// from the outside in. A track that cannot be taken to the axis is left with none.
struct FitTracks {
  static constexpr int kItems = kLanes;
  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) { return track_count(job); }

  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const Workspace& work = job.work;
    const Items tracks(first, end);
    InwardFit fit(job, tracks, work.track_entries, tracks.index * job.track_stride, gather(work.accepted, &Accepted::entries, tracks.index));
    fit.run([&](int place, Int entry, Int /*layer*/, Mask present, Mask used, const Crossing& /*crossing*/) __attribute__((always_inline)) {
      for (const int lane : LanesOf(present & (entry >= 0) & ~used)) entries_of_track(job, first + lane)[place] = -1;
    });
    const Mask fitted = go_to_line(fit.state, 0.0F, 0.0F);
    fit.hits = choose(fitted, fit.hits, 0);
    write(job, fit, first, tracks.valid);
  }

  SAGITTA_INLINE static void write(const Job& job, InwardFit& fit, int first, Mask valid) {
    TrackState& state = fit.state;
    const Real secant = sqrt(state.slope * state.slope + 1.0F);
    const Real abs_eta = log(abs(state.slope) + secant);
    const Real eta_by_slope = 1.0F / secant;
    SAGITTA_UNROLL for (int column = 0; column <= kEta; ++column) state.cov(kEta, column) = state.cov(kEta, column) * eta_by_slope;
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

    const int per_hit = job.tables.measures_z ? 2 : 1;
    const int unknowns = 2 * per_hit + (job.tables.has_field ? 1 : 0);
    for (const int lane : LanesOf(valid)) {
      Track& track = job.work.tracks[first + lane];
      SAGITTA_UNROLL for (int i = 0; i < kParameters; ++i) track.parameters[i] = parameters[i][lane];
      SAGITTA_UNROLL for (int i = 0; i < kCovarianceSize; ++i) track.covariance[i] = covariance[i][lane];
      track.chi2 = chi2[lane];
      track.ndf = per_hit * hits[lane] - unknowns;
      track.hit_count = hits[lane];
      int* entries = entries_of_track(job, first + lane);
      const int length = job.work.accepted[first + lane].entries;
      for (int from = 0, to = 0; from < length; ++from) {
        if (entries[from] >= 0) entries[to++] = job.work.source[entries[from]];
      }
    }
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
