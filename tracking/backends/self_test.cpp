#include "tracking/backends/self_test.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/event/units.hpp"

namespace sagitta::tracking {
namespace {

constexpr int kTracks = 200;
constexpr float kTesla = 2;

Detector small_barrel() {
  Detector detector{.name = "self-test", .field = Field(kTesla), .beam = {.sigma_xy = 0.02F, .sigma_z = 50}};
  for (const float radius : {40.0F, 80.0F, 130.0F, 200.0F, 300.0F, 400.0F, 500.0F}) {
    detector.layers.push_back({.position = radius,
                               .low = -1500,
                               .high = 1500,
                               .thickness = 2,
                               .sigma_rphi = 0.02F,
                               .sigma_z = 0.1F,
                               .material = 0.01F,
                               .efficiency = 0.98F});
  }
  return detector;
}

/// Exact helices, spread evenly. Their momenta differ enough that rounding cannot change their order.
Hits helices(const Detector& detector) {
  Hits hits;
  for (int track = 1; track <= kTracks; ++track) {
    const auto spread = [&](float step) { return 2 * std::fmod(static_cast<float>(track) * step, 1.0F) - 1; };
    const float curvature =
        kCurvaturePerTesla * kTesla * static_cast<float>(track % 2 == 0 ? track : -track) / (kTracks + 20);
    for (const Layer& layer : detector.layers) {
      const float half_turn = std::asin(curvature * layer.position / 2);
      const float phi = kPi * spread(0.618034F) + half_turn;
      hits.add(0, layer.position * std::cos(phi), layer.position * std::sin(phi),
               50 * spread(0.732051F) + 2 * spread(0.414214F) * 2 * half_turn / curvature);
    }
  }
  return hits;
}

bool agree(const Track& a, const Track& b) {
  constexpr float kSigmas = 0.2F;
  for (int parameter = 0; parameter < kParameters; ++parameter) {
    const float difference =
        std::remainder(a.parameters[parameter] - b.parameters[parameter], parameter == kPhi ? kTwoPi : INFINITY);
    if (!(std::abs(difference) <= kSigmas * std::sqrt(b.covariance[packed(parameter, parameter)]))) return false;
  }
  return true;
}

}  // namespace

void check_against(Device& tested, Device& trusted) {
  const auto plan = std::make_shared<const Plan>(small_barrel(), Search{});
  const Hits hits = helices(plan->detector());
  const Reconstruction expected = trusted.reconstruct(plan, hits.columns());
  try {
    const Reconstruction found = tested.reconstruct(plan, hits.columns());
    if (found.track_hits == expected.track_hits && std::ranges::equal(found.tracks, expected.tracks, agree)) return;
    throw DeviceError(fmt::format("in the start-up test its {} tracks are not the CPU's {}", found.tracks.size(),
                                  expected.tracks.size()));
  } catch (const EventError& error) {
    throw DeviceError(fmt::format("it fails the start-up test: {}", error.what()));
  } catch (const std::bad_alloc&) {
    throw DeviceError("it has no memory even for the start-up test");
  }
}

}  // namespace sagitta::tracking
