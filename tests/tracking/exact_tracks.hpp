// Small detectors, and tracks through them in double precision, by formulas that the stages do not use.
#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <random>
#include <vector>

#include "common/detector/detector.hpp"
#include "common/event/event.hpp"

namespace sagitta::tracking {

using Place = std::array<double, 3>;

inline constexpr double kTestTesla = 2;
/// Curvature per unit of q/pT. A positive charge turns clockwise.
inline constexpr double kTestBend = -0.299792458e-3 * kTestTesla;

struct ExactHelix {
  double q_over_pt, phi, slope;
  Place start{};

  [[nodiscard]] double curvature() const { return kTestBend * q_over_pt; }
  [[nodiscard]] double phi_after(double path) const { return phi + curvature() * path; }
  [[nodiscard]] Place after(double path) const {
    return {start[0] + (std::sin(phi_after(path)) - std::sin(phi)) / curvature(),
            start[1] - (std::cos(phi_after(path)) - std::cos(phi)) / curvature(), start[2] + slope * path};
  }

  /// The path within a quarter turn at which a function of the place changes its sign, by bisection.
  template <class Level>
  [[nodiscard]] std::optional<double> path_to(Level level) const {
    double before = 0;
    double beyond = 1.57 / std::abs(curvature());
    const bool starts_below = level(after(before)) < 0;
    if ((level(after(beyond)) < 0) == starts_below) return std::nullopt;
    for (int step = 0; step < 70; ++step) {
      const double middle = (before + beyond) / 2;
      ((level(after(middle)) < 0) == starts_below ? before : beyond) = middle;
    }
    return before;
  }
  [[nodiscard]] std::optional<Place> at_radius(double radius) const {
    const auto path = path_to([&](const Place& at) { return std::hypot(at[0], at[1]) - radius; });
    return path ? std::optional(after(*path)) : std::nullopt;
  }
};

/// Barrels at 50, 100, ... mm.
inline Detector barrels(int count, float material = 0.005F) {
  Detector detector{.name = "barrels", .field = Field(kTestTesla), .beam = {.sigma_xy = 0.02F, .sigma_z = 50}};
  for (int layer = 1; layer <= count; ++layer) {
    detector.layers.push_back({.position = 50.0F * static_cast<float>(layer),
                               .low = -1500,
                               .high = 1500,
                               .sigma_rphi = 0.02F,
                               .sigma_z = 0.1F,
                               .material = material,
                               .efficiency = 0.98F});
  }
  return detector;
}

inline Detector without_z(Detector detector) {
  detector.measures_z = false;
  detector.beam.sigma_z = 0;
  return detector;
}

/// Planes at z = 100, 200, ... mm behind a target, in a uniform field along y.
inline Detector planes_behind_target(int count) {
  Detector detector{.name = "planes", .has_target = true, .beam = {.sigma_xy = 0.1F, .sigma_z = 0.1F}};
  detector.set_uniform_field(kTestTesla);
  for (int layer = 1; layer <= count; ++layer) {
    const float z = 100.0F * static_cast<float>(layer);
    detector.layers.push_back({.shape = Layer::Shape::kDisc,
                               .position = z,
                               .low = 1,
                               .high = z / 2,
                               .sigma_rphi = 0.02F,
                               .sigma_r = 0.02F,
                               .material = 0.003F,
                               .efficiency = 0.98F,
                               .var_x = 4e-4F,
                               .var_y = 4e-4F});
  }
  return detector;
}

/// A hit's id is 100 times its track's number, plus its layer.
inline constexpr int kIdsPerTrack = 100;

inline void add_hit(Hits& hits, int id, const Place& at) {
  hits.add(id, static_cast<float>(at[0]), static_cast<float>(at[1]), static_cast<float>(at[2]));
}

/// On barrels. Bit n of `missing` leaves out layer n.
inline Hits hits_of(const Detector& detector, const std::vector<ExactHelix>& tracks, unsigned missing = 0) {
  Hits hits;
  for (int track = 0; track < std::ssize(tracks); ++track) {
    for (int layer = 0; layer < std::ssize(detector.layers); ++layer) {
      const auto at = tracks[track].at_radius(detector.layers[layer].position);
      if (at && (missing >> layer & 1U) == 0) add_hit(hits, kIdsPerTrack * track + layer, *at);
    }
  }
  return hits;
}

class Draw {
 public:
  double operator()(double low, double high) { return std::uniform_real_distribution(low, high)(engine_); }
  double either_sign(double low, double high) { return (*this)(low, high) * (engine_() % 2 == 0 ? 1 : -1); }

  /// From the beam line, with |q/pT| up to `softest`.
  std::vector<ExactHelix> prompt_tracks(int count, double softest = 1) {
    std::vector<ExactHelix> tracks(count);
    for (ExactHelix& track : tracks)
      track = {either_sign(0.02, softest), (*this)(-M_PI, M_PI), (*this)(-2, 2), {0, 0, (*this)(-100, 100)}};
    return tracks;
  }

 private:
  std::mt19937 engine_{1};
};

}  // namespace sagitta::tracking
