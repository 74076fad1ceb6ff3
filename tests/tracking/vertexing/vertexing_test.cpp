#include <gtest/gtest.h>

#include "tests/tracking/exact_tracks.hpp"
#include "tracking/simd/lanes.hpp"
#include "tracking/vertexing/vertex_fit.hpp"
#include "tracking/vertexing/vertices.hpp"

namespace sagitta::tracking::single_lane {
namespace {

/// At its closest approach to the z axis, with usual errors.
Track perigee_of(const ExactHelix& helix) {
  double path = 0;
  for (int step = 0; step < 50; ++step) {
    const Place at = helix.after(path);
    path -= at[0] * std::cos(helix.phi_after(path)) + at[1] * std::sin(helix.phi_after(path));
  }
  const Place at = helix.after(path);
  const double phi = helix.phi_after(path);
  const std::array parameters{at[1] * std::cos(phi) - at[0] * std::sin(phi), phi, helix.q_over_pt, at[2],
                              std::asinh(helix.slope)};
  const std::array sigmas{0.03, 3e-4, 5e-3, 0.05, 5e-4};
  Track track{.hit_count = 1};
  for (int i = 0; i < kParameters; ++i) {
    track.parameters[i] = static_cast<float>(parameters[i]);
    track.covariance[packed(i, i)] = static_cast<float>(sigmas[i] * sigmas[i]);
  }
  return track;
}

constexpr Place kDecay{40, 10, -20};
std::vector<ExactHelix> daughter_helices() {
  return {{0.8, 0.6, 0.3, kDecay}, {-0.5, 0.1, -0.4, kDecay}, {0.3, -0.2, 0.1, kDecay}};
}

TEST(Vertexing, TheFitFindsThePointAndEachTracksMomentumThere) {
  const Plan plan(barrels(6), {});
  std::vector<Trajectory> paths;
  paths.reserve(daughter_helices().size());
  for (const ExactHelix& helix : daughter_helices()) paths.emplace_back(perigee_of(helix), plan);
  const FittedVertex vertex = fit_vertex(paths, {35, 12, -18});
  for (int axis = 0; axis < 3; ++axis) EXPECT_NEAR(vertex.at[axis], kDecay[axis], 0.01);
  EXPECT_LT(vertex.chi2, 0.02);
  const Position momentum = paths[0].residual(vertex.at).momentum;
  EXPECT_NEAR(momentum[0], std::cos(0.6) / 0.8, 1e-3);
  EXPECT_NEAR(momentum[1], std::sin(0.6) / 0.8, 1e-3);
  EXPECT_NEAR(momentum[2], 0.3 / 0.8, 1e-3);
}

TEST(Vertexing, ADecayTakesItsTracksAndCollisionsTheOthersHardestFirst) {
  const Plan plan(barrels(6), {.displaced = true});
  std::vector<ExactHelix> helices = daughter_helices();
  for (int track = 0; track < 8; ++track)
    helices.push_back({track < 4 ? 1 : 0.2, 0.7 * track, 0.1 * track, {0, 0, track < 4 ? -3.0 : 5.0}});
  Reconstruction found;
  Hits first_hits;
  for (const ExactHelix& helix : helices) {
    found.tracks.push_back(perigee_of(helix));
    found.track_hits.push_back(static_cast<int>(first_hits.size()));
    add_hit(first_hits, 0, helix.at_radius(50).value());
  }
  const DisplacedVertices displaced = find_displaced_vertices(plan, first_hits.columns(), found, {});
  ASSERT_EQ(displaced.vertices.size(), 1);
  EXPECT_NEAR(displaced.vertices[0].flight, std::hypot(40, 10), 0.01);
  EXPECT_EQ(displaced.vertex_of_track, (std::vector{1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0}));

  add_primary_vertices(plan, displaced.vertex_of_track, found);
  ASSERT_EQ(found.vertices.size(), 2);
  EXPECT_NEAR(found.vertices[0].position[2], 5, 1e-4);
  EXPECT_NEAR(found.vertices[1].position[2], -3, 1e-4);
  EXPECT_EQ(found.tracks[3].vertex, 2);
  EXPECT_EQ(found.tracks[10].vertex, 1);
}

}  // namespace
}  // namespace sagitta::tracking::single_lane
