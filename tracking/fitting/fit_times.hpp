#pragma once

#include "tracking/data/lists.hpp"
#include "tracking/fitting/config.hpp"
#include "tracking/fitting/flight.hpp"
#include "tracking/simd/records.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// A track's time at its closest approach to the axis: the weighted mean of its hits' times less their flights. The
/// speed is that of the particle that the tracks are taken for, unless the hits' times clearly say kaon or proton.
struct FitTimes {
  static constexpr int kItems = kLanes;

  SAGITTA_INLINE static int size(const Job& job, Step /*step*/) {
    return job.work.time != nullptr ? track_count(job) : 0;
  }

  /// Weighted means of the flights and of the delays behind light, and their spreads about those.
  struct Moments {
    Real weight = 0.0F, flight = 0.0F, delay = 0.0F, flight2 = 0.0F, flight_delay = 0.0F;

    SAGITTA_INLINE void add(Real hit_weight, Real hit_flight, Real hit_delay) {
      weight += hit_weight;
      const Real share = hit_weight / max(weight, 1e-30F);
      const Real further = hit_flight - flight;
      flight += share * further;
      delay += share * (hit_delay - delay);
      flight2 += Real(hit_weight * further) * (hit_flight - flight);
      flight_delay += Real(hit_weight * further) * (hit_delay - delay);
    }
  };

  SAGITTA_INLINE static void run(const Job& job, Step /*step*/, int first, int end) {
    const Workspace& work = job.work;
    const Items tracks(first, end);
    const auto parameter = [&](Parameter which) SAGITTA_LAMBDA {
      return gather(&work.tracks->parameters[which], tracks.index * static_cast<int>(sizeof(Track) / sizeof(float)));
    };
    const Point start{gather(work.perigees, &Perigee::x, tracks.index),
                      gather(work.perigees, &Perigee::y, tracks.index), parameter(kZ0)};
    const Real slope = gather(work.perigees, &Perigee::slope, tracks.index);
    const Real q_over_pt = job.tables.has_field ? parameter(kQOverPt) : Real(0.0F);
    const Int hits = gather(work.tracks, &Track::hit_count, tracks.index);
    Moments moments;
    for (int place = 0; any(hits > place); ++place) {
      const Int hit = choose(hits > place, gather(work.track_hits, tracks.index * job.stride + place), work.source[0]);
      const Records surface(job.tables.surfaces, gather(work.input_layer, hit));
      const Real time = gather(work.input_time, hit) * kSpeedOfLight;
      const Mask counts = (hits > place) & is_measured(time) & (surface[&Surface::var_time] > 0.0F);
      const Real flight =
          flight_length(start, {gather(work.input_x, hit), gather(work.input_y, hit), gather(work.input_z, hit)},
                        q_over_pt * job.tables.field.central_bend, slope, surface[&Surface::is_disc] != 0);
      moments.add(select(counts, 1.0F / surface[&Surface::var_time], 0.0F), select(counts, flight, 0.0F),
                  select(counts, time - flight, 0.0F));
    }
    const Real lag = likeliest_lag(job.tables.particle, moments, square(q_over_pt), slope);
    const Mask has_time = moments.weight > 0.0F;
    const PerLane<float> time(select(has_time, (moments.delay - lag * moments.flight) / kSpeedOfLight, NAN));
    const PerLane<float> sigma(select(has_time, (1 / kSpeedOfLight) / sqrt(moments.weight), NAN));
    for (const int lane : LanesOf(tracks.valid))
      work.tracks[first + lane].time = time[lane], work.tracks[first + lane].sigma_time = sigma[lane];
  }

  /// 1 / beta - 1.
  SAGITTA_INLINE static Real likeliest_lag(const ParticleHypothesis& particle, const Moments& moments, Real q_over_pt2,
                                           Real slope) {
    Real best = 0.0F;
    Real least = INFINITY;
    const auto consider = [&](float mass, float prior_cost) SAGITTA_LAMBDA {
      const Real lag = slowness(mass, q_over_pt2, slope) - 1.0F;
      const Real cost = lag * (Real(lag * 0.5F) * moments.flight2 - moments.flight_delay) + prior_cost;
      best = select(cost < least, lag, best);
      least = min(cost, least);
    };
    consider(particle.mass, 0);
    consider(kKaonMass, FittingConfig::kKaonCost);
    consider(kProtonMass, FittingConfig::kProtonCost);
    return best;
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
