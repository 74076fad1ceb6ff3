// A Kalman filter from the outermost hit of each candidate to its innermost, with no beam constraint.
#pragma once

#include "tracking/data/lists.hpp"
#include "tracking/fitting/config.hpp"
#include "tracking/fitting/filter_start.hpp"
#include "tracking/fitting/kalman.hpp"
#include "tracking/fitting/module_measurement.hpp"
#include "tracking/propagation/field_stepper.hpp"
#include "tracking/simd/warp_group.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

class InwardFit {
 public:
  /// One place of the candidates' paths, just after the filter has passed it.
  struct Entry {
    int place;
    Int code, layer;
    Mask present;
    Mask used;  ///< a hit, and no outlier
    const Point& point;
    const LayerCrossing& crossing;
    Real chi2, weights;  ///< of a hit on a module, also of an outlier; the second is 1 / det S
  };

  /// The first `skipped` entries are left out.
  SAGITTA_INLINE InwardFit(const Job& job, Int candidate, Mask valid, Int skipped = 0)
      : job_(job), entries_(job.work.candidate_entries), first_entry_(candidate * job.stride + skipped) {
    Int length = gather(job.work.candidates, &Candidate::entries, candidate) - skipped;
    length_ = choose(valid, length, 0);
    // The start is estimated from the hits inside these, and then taken out to them.
    const Int unplaced = job.tables.has_unplaced_hits ? outer_strips(length) : 0;
    first_entry_ += unplaced, length = length - unplaced;
    // Without a field all tracks scatter as the softest, whichever pass has found them.
    const Real q_over_pt = job.tables.has_field ? gather(job.work.candidates, &Candidate::q_over_pt, candidate)
                                                : Real(job.tables.max_q_over_pt);
    q_over_pt2_ = square(q_over_pt);
    const Int outer_hit = gather(entries_, first_entry_);
    const Int outer_layer = gather(job.work.layer, outer_hit);
    const Int middle_hit = hit_off_layer(outer_layer, length >> 1, +1, length);
    const Int inner_hit = hit_off_layer(outer_layer, length - 1, -1, length);
    // How well a dipole measures q/pT depends on how much of it the track has crossed, which only the following knows.
    Real variance;
    if (job.tables.field.is_dipole) {
      const Real var_followed = gather(job.work.candidates, &Candidate::var_q_over_pt, candidate);
      variance = var_followed * FittingConfig::kDipoleStartInflation;
      q_over_pt2_ += min(var_followed, job.tables.max_q_over_pt * job.tables.max_q_over_pt / 4);
    } else {
      variance = loose_variance(outer_hit, middle_hit, inner_hit);
    }
    // The start's direction is that to the middle hit. The next layer's hit is better if the circle changes on the way
    // there, by energy loss or in a dipole.
    const auto lever_to = [&](Int hit) SAGITTA_LAMBDA {
      return gather(job.work.radius, outer_hit) - gather(job.work.radius, hit);
    };
    const Real lever = lever_to(middle_hit);
    const Mask is_soft =
        abs(lever * q_over_pt) * fabsf(job.tables.field.central_bend) > FittingConfig::kMaxTurnToMiddleHit;
    Int aim = middle_hit;
    if (job.tables.field.is_dipole || any(is_soft)) {
      const Int next_hit = hit_off_layer(outer_layer, 1, +1, length);
      const Mask is_better = job.tables.field.is_dipole
                                 ? lever_to(next_hit) > FittingConfig::kMaxStagger
                                 : is_soft & (lever_to(next_hit) * FittingConfig::kLeverPartsToNextHit > lever);
      aim = choose(is_better, next_hit, middle_hit);
    }
    state = start_at(job, outer_hit, aim, kInwards, q_over_pt, variance);
    first_entry_ = first_entry_ - unplaced;

    // A coarse outer hit gives too poor a slope for a linear filter, so the inner hits set it.
    const Mask is_coarse = (Records(job.tables.surfaces, outer_layer)[&Surface::is_coarse] != 0) &
                           (gather(job.work.layer, middle_hit) != gather(job.work.layer, inner_hit));
    if (none(is_coarse)) return;
    const TrackState inside = start_at(job, middle_hit, inner_hit, kInwards, q_over_pt, variance);
    const Mask is_sharper = is_coarse & (inside.cov(kSlope, kSlope) < state.cov(kSlope, kSlope));
    state.slope = select(is_sharper, inside.slope, state.slope);
    state.cov(kSlope, kSlope) = select(is_sharper, inside.cov(kSlope, kSlope), state.cov(kSlope, kSlope));
  }

  [[nodiscard]] SAGITTA_INLINE Int length() const { return length_; }

  /// Only `on_modules` takes hits in their modules' frames, which is exact and takes twice as long.
  template <class After>
  SAGITTA_INLINE void run(bool on_modules, After after) {
    const Tables& tables = job_.tables;
    Int previous_layer = -1;
    Mask dropped_last = all_lanes_if(false);
    Mask is_before_support = dropped_last;
    for (int place = 0; warp_.has_any(length_ > place); ++place) {
      Mask present = length_ > place;
      if (none(present)) continue;
      const Int entry = gather(entries_, first_entry_ + choose(present, place, 0));
      const Mask is_hit = entry >= 0;
      const Point point = hit_at(job_.work, max(entry, 0));
      const Int layer = choose(is_hit, gather(job_.work.layer, max(entry, 0)), layer_of_hole(entry));
      const Records surface(tables.surfaces, layer);
      Mask arrived = present;
      if (place > 0 || tables.has_unplaced_hits) {
        Target target = target_on(tables, surface);
        const Target to_hit = target_through(tables, point, target.is_disc);
        target.level = select(is_hit, to_hit.level, target.level);
        target.z = select(is_hit, to_hit.z, target.z);
        arrived = go_to(state, tables, target, present);
      }
      const LayerCrossing crossing(tables, state, surface);
      const auto count = [&](Real hit_chi2, Mask is_strip) SAGITTA_LAMBDA {
        // Two outliers in a row are rather a kink, and the hits inside it matter most, so the second is kept.
        const Mask taken = arrived & is_hit & ((hit_chi2 < FittingConfig::kOutlierChi2) | dropped_last);
        dropped_last = (is_hit & ~taken) | (~is_hit & dropped_last);
        chi2 += select(taken, hit_chi2, 0.0F);
        hits += one_if(taken);
        strips += one_if(taken & is_strip);
        return taken;
      };
      const auto cross = [&](Real material, Mask lanes, const Real* lever = nullptr) SAGITTA_LAMBDA {
        if (tables.has_material && any(lanes))
          cross_material(state, tables.particle, crossing, material, q_over_pt2_, kInwards, lanes, lever);
      };
      Entry passed{place, entry, layer, present, present, point, crossing, 0.0F, 0.0F};
      if (on_modules) {
        // Each module scatters where it is, and the layer's support once, before, between or after their hits.
        const Real to_support = select(crossing.is_disc, (surface[&Surface::support] - state.at.z) * crossing.per_slope,
                                       (surface[&Surface::support] - 1.0F / crossing.per_radius) * crossing.obliquity);
        const Real support = surface[&Surface::material] - surface[&Surface::sensor_material];
        is_before_support |= layer != previous_layer;
        cross(support, arrived & is_before_support & (to_support > 0.0F), &to_support);
        is_before_support &= ~(to_support > 0.0F);
        const ModuleMeasurement measurement(job_, state, max(entry, 0));
        measurement.add_to(state, passed.used = count(measurement.chi2, measurement.is_strip));
        passed.chi2 = measurement.chi2, passed.weights = measurement.covariance.weight_loc0 * measurement.weight_along;
        cross(surface[&Surface::sensor_material], arrived);
        cross(support, arrived & is_before_support & is_last_of_layer(place, layer), &to_support);
      } else {
        const ResidualCovariance covariance(state, crossing);
        const Prediction prediction = Prediction::of(state, crossing, covariance);
        const Residual residual = prediction.residual(point);
        update(state, covariance, residual, passed.used = count(prediction.chi2(residual), all_lanes_if(false)));
        cross(surface[&Surface::material], arrived & (layer != previous_layer));
      }
      previous_layer = layer;
      after(passed);
    }
  }

  TrackState state;
  Real chi2 = 0.0F;
  Int hits = 0;
  Int strips = 0;  ///< those of the hits that measure one coordinate

 private:
  /// The first hit on another layer that is met going round the path from `place`.
  [[nodiscard]] SAGITTA_INLINE Int hit_off_layer(Int layer, Int place, int step, Int length) const {
    while (true) {
      const Int entry = gather(entries_, first_entry_ + place);
      const Mask go_on = (entry < 0) | (gather(job_.work.layer, max(entry, 0)) == layer);
      if (none(go_on)) return entry;
      place += choose(go_on, step, 0);
      place = choose(place == length, 0, place);
    }
  }

  [[nodiscard]] SAGITTA_INLINE Mask is_last_of_layer(int place, Int layer) const {
    const Int next =
        choose(length_ > place + 1, gather(entries_, first_entry_ + choose(length_ > place + 1, place + 1, 0)), -1);
    return (next < 0) | (gather(job_.work.layer, max(next, 0)) != layer);
  }

  /// The entries before the first hit that tells both coordinates well; none unless another layer follows that hit.
  [[nodiscard]] SAGITTA_INLINE Int outer_strips(Int length) const {
    const Int inner_layer = gather(job_.work.layer, hit_off_layer(-1, length - 1, -1, length));
    for (Int place = 0;;) {
      const Int entry = gather(entries_, first_entry_ + place);
      const Int layer = gather(job_.work.layer, max(entry, 0));
      const Records surface(job_.tables.surfaces, layer);
      const Mask is_innermost = (entry >= 0) & (layer == inner_layer);
      const Mask go_on =
          ~is_innermost & ((entry < 0) | ((surface[&Surface::is_coarse] | surface[&Surface::has_strip_modules]) != 0));
      if (none(go_on)) return choose(is_innermost, 0, place);
      place += one_if(go_on);
    }
  }

  /// The start's variance of q/pT: far more than the lever arm gives, but within the filter's linear range.
  [[nodiscard]] SAGITTA_INLINE Real loose_variance(Int outer_hit, Int middle_hit, Int inner_hit) const {
    const Tables& tables = job_.tables;
    if (!tables.has_field) return 0.0F;
    const Records surface(tables.surfaces, gather(job_.work.layer, middle_hit));
    const Real per_lever2 =
        1.0F / max(square(gather(job_.work.radius, outer_hit) - gather(job_.work.radius, inner_hit)), 1.0F);
    const Real var_curvature =
        curvature_variance(surface[&Surface::var_rphi], FittingConfig::kSagittaVarianceOfMiddleHit,
                           surface[&Surface::scattering] * q_over_pt2_, per_lever2);
    const float bend2 = std::max(tables.field.central_bend * tables.field.central_bend, 1e-12F);
    return min(
        min(var_curvature * (FittingConfig::kWeakFieldInflation * FittingConfig::kStartInflation),
            max(var_curvature * FittingConfig::kMinCurvatureInflation, per_lever2 * FittingConfig::kLinearTurn2)) *
            (1 / bend2),
        FittingConfig::kMaxStartVariance * tables.max_q_over_pt * tables.max_q_over_pt);
  }

  WarpGroup warp_;
  const Job& job_;
  const int* entries_;
  Int first_entry_, length_;
  Real q_over_pt2_;
};

}  // namespace sagitta::tracking::SAGITTA_LANES
