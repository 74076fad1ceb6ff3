// A hit in its module's frame, with its own variances. A strip measures the first coordinate alone.
#pragma once

#include "tracking/config.hpp"
#include "tracking/fitting/config.hpp"
#include "tracking/fitting/kalman.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

SAGITTA_INLINE Int module_of(const Workspace& work, Int hit) {
  return gather(work.input_module, gather(work.source, hit));
}

class ModuleMeasurement {
 public:
  /// The state is near the module's plane. Its covariance counts `trust` times, which is 1 unless it is inflated.
  SAGITTA_INLINE ModuleMeasurement(const Job& job, const TrackState& state, Int hit, float trust = 1) {
    const Workspace& work = job.work;
    const ModuleTables& modules = job.tables.modules;
    const Int source = gather(work.source, hit);
    const Int module = gather(work.input_module, source);
    const auto vector_of = [&](const Triple& first) SAGITTA_LAMBDA {
      const Int place = module * static_cast<int>(sizeof(ModuleFrame) / sizeof(float));
      return Point{gather(first.data(), place), gather(first.data() + 1, place), gather(first.data() + 2, place)};
    };
    const auto turned = [&](const Point& vector) SAGITTA_LAMBDA {
      return Point{state.ahead(vector.x, vector.y), state.left(vector.x, vector.y), vector.z};
    };
    const auto from_state = [&](const Point& point) SAGITTA_LAMBDA {
      return turned({point.x - state.at.x, point.y - state.at.y, point.z - state.at.z});
    };
    // From here on x is ahead of the track, and y to its left.
    const Point u = turned(vector_of(modules.frames->u));
    const Point v = turned(vector_of(modules.frames->v));
    const Point normal{u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z, u.x * v.y - u.y * v.x};
    const Point to_hit = from_state(hit_at(work, hit));

    const Real incidence = normal.x + normal.z * state.slope;
    const Real per_incidence =
        select(incidence < 0.0F, -1.0F, 1.0F) / max(abs(incidence), TrackingConfig::kGrazingCosine);
    const Real straight = project(to_hit, normal) * per_incidence;
    const Real bulge = Real(square(straight)) * Real(state.curvature() * 0.5F);
    const Real depth = straight - Real(bulge * normal.y) * per_incidence;
    const Point miss{to_hit.x - depth, to_hit.y - bulge, to_hit.z - depth * state.slope};

    // A shift of the track moves its crossing by that shift, and along the track back into the plane.
    const auto response = [&](const Point& axis) SAGITTA_LAMBDA {
      const Real slide = (axis.x + axis.z * state.slope) * per_incidence;
      return Response{axis.y - slide * normal.y, axis.z - slide * normal.z};
    };
    first_ = response(u), second_ = response(v);

    const Int sensor = gather(&modules.frames->sensor, module * static_cast<int>(sizeof(ModuleFrame) / sizeof(int)));
    const Records shape(modules.sensors, sensor);
    const Real given_u = work.input_var0 != nullptr ? gather(work.input_var0, source) : Real(0.0F);
    const Real given_v = work.input_var1 != nullptr ? gather(work.input_var1, source) : Real(0.0F);
    const Mask has_own = (given_u > 0.0F) & (given_u < INFINITY);
    const Real var_u = select(has_own, given_u, shape[&SensorShape::var_u]);
    const Real var_v = select(has_own & all_lanes_if(work.input_var1 != nullptr), given_v, shape[&SensorShape::var_v]);
    is_strip = ~((var_v > 0.0F) & (var_v < INFINITY));

    const Real depth2 = square(depth);
    const Real var_loc0 = (state.cov(kLoc0, kLoc0) + depth2 * state.cov(kPhi, kPhi)) * trust;
    const Real var_loc1 = (state.cov(kLoc1, kLoc1) + depth2 * state.cov(kSlope, kSlope)) * trust;
    const Real mixed = state.cov(kLoc0, kLoc1) * trust;
    const auto predicted = [&](const Response& a, const Response& b) SAGITTA_LAMBDA {
      return a.loc0 * (b.loc0 * var_loc0 + b.loc1 * mixed) + a.loc1 * (b.loc0 * mixed + b.loc1 * var_loc1);
    };
    covariance = {predicted(first_, first_) + var_u, predicted(first_, second_),
                  predicted(second_, second_) + select(is_strip, 0.0F, var_v)};
    const Real off_u = project(miss, u);
    residual = {off_u, project(miss, v) - covariance.loc1_by_loc0 * off_u, depth};
    chi2 = Real(square(residual.loc0)) * covariance.weight_loc0 +
           select(is_strip, 0.0F, Real(square(residual.loc1)) * covariance.weight_loc1);
    weight_along = covariance.weight_loc1;
    if (none(is_strip)) return;

    // A strip only asks that the track lie within its length.
    const Real length = shape[&SensorShape::high_v] - shape[&SensorShape::low_v];
    const Real along =
        project(to_hit, v) - project(miss, v) - project(from_state(vector_of(modules.frames->centre)), v);
    const Real beyond = min(inset_within(along, shape[&SensorShape::low_v], shape[&SensorShape::high_v]), 0.0F);
    chi2 += select(is_strip, square(beyond) / (covariance.var_loc1 + FittingConfig::kStripEndVariance), 0.0F);
    weight_along = select(is_strip, kTwoPi / square(length), weight_along);
    covariance.weight_loc1 = select(is_strip, 0.0F, covariance.weight_loc1);
  }

  /// The state must be the one that it was made with.
  SAGITTA_INLINE void add_to(TrackState& state, Mask take) const {
    const auto taken = [take](const Response& response) SAGITTA_LAMBDA {
      return Response{select(take, response.loc0, 0.0F), select(take, response.loc1, 0.0F)};
    };
    const Response first = taken(first_), second = taken(second_);
    update(state, covariance, residual, take, [&](int row) SAGITTA_LAMBDA {
      return WithMeasured{first.loc0 * state.cov(row, kLoc0) + first.loc1 * state.cov(row, kLoc1),
                          second.loc0 * state.cov(row, kLoc0) + second.loc1 * state.cov(row, kLoc1)};
    });
  }

  ResidualCovariance covariance{1.0F, 0.0F, 1.0F};  ///< its loc0 and loc1 are along u and v
  Residual residual;
  Real chi2;
  Real weight_along;  ///< along v; for a strip that of a Gaussian as high as its flat distribution
  Mask is_strip;

 private:
  /// How a measured coordinate changes with the track's two.
  struct Response {
    Real loc0, loc1;
  };

  SAGITTA_INLINE static Real project(const Point& vector, const Point& axis) {
    return vector.x * axis.x + (vector.y * axis.y + vector.z * axis.z);
  }

  Response first_, second_;
};

}  // namespace sagitta::tracking::SAGITTA_LANES
