// The beam is far narrower than a track's error, so a collision has one unknown, z, and finding them is clustering
// along a line. A target has one collision, which is fitted.
#include <algorithm>

#include "tracking/data/radix_sort.hpp"
#include "tracking/vertexing/config.hpp"
#include "tracking/vertexing/vertex_fit.hpp"
#include "tracking/vertexing/vertices.hpp"

namespace sagitta::tracking {
namespace {

/// Where a track passes the beam.
struct BeamCrossing {
  float z, weight;
  int track;
};

struct Cluster {
  double weight = 0, weighted_z = 0;
  int tracks = 0;

  [[nodiscard]] float z() const { return static_cast<float>(weighted_z / weight); }
  void add(const Cluster& other) { weight += other.weight, weighted_z += other.weighted_z, tracks += other.tracks; }
  void add(const BeamCrossing& crossing) { add(Cluster{crossing.weight, double{crossing.weight} * crossing.z, 1}); }
};

std::vector<BeamCrossing> beam_crossings(const Detector& detector, std::span<const int> displaced,
                                         const Reconstruction& found) {
  const BeamSpot& beam = detector.beam;
  std::vector<BeamCrossing> crossings;
  std::vector<std::uint64_t> order;
  for (int index = 0; index < std::ssize(found.tracks); ++index) {
    const Track& track = found.tracks[index];
    if (displaced[index] != 0 || !(impact_chi2(track, beam) < VertexingConfig::kFromBeamChi2)) continue;
    BeamCrossing crossing{0, 1, index};
    if (detector.measures_z)
      crossing = {track.parameters[kZ0], 1 / std::max(track.covariance[packed(kZ0, kZ0)], 1e-6F), index};
    if (detector.measures_z && (beam.x != 0 || beam.y != 0)) {
      crossing.z += std::sinh(track.parameters[kEta]) *
                    (beam.x * std::cos(track.parameters[kPhi]) + beam.y * std::sin(track.parameters[kPhi]));
    }
    if (detector.measures_z && detector.field.is_zero()) crossing.weight /= VertexingConfig::kUnknownMomentumInflation;
    order.push_back(keyed(crossing.z, static_cast<int>(crossings.size())));
    crossings.push_back(crossing);
  }
  sort_by_key(order);
  std::vector<BeamCrossing> sorted(crossings.size());
  std::ranges::transform(order, sorted.begin(),
                         [&](std::uint64_t entry) { return crossings[static_cast<std::uint32_t>(entry)]; });
  return sorted;
}

/// Only tracks with a precise z0 make clusters, since an imprecise one would join two collisions.
std::vector<Cluster> seed_clusters(const std::vector<BeamCrossing>& crossings) {
  double mean_weight = 0;
  for (const BeamCrossing& crossing : crossings) mean_weight += crossing.weight / static_cast<double>(crossings.size());
  std::vector<Cluster> clusters;
  for (const BeamCrossing& crossing : crossings) {
    if (crossing.weight < mean_weight / VertexingConfig::kMaxSeedVarianceRatio) continue;
    const auto joins = [&](const Cluster& last) {
      const double gap = crossing.z - last.z();
      return gap * gap < VertexingConfig::kJoinChi2 * (1 / crossing.weight + 1 / last.weight);
    };
    if (clusters.empty() || !joins(clusters.back())) clusters.emplace_back();
    clusters.back().add(crossing);
  }
  // A sweep cuts off a collision's tails. Two clusters are one if a typical track of each cannot tell them apart.
  std::vector<Cluster> merged;
  for (const Cluster& cluster : clusters) {
    const auto is_near = [&](const Cluster& last) {
      const double gap = cluster.z() - last.z();
      return gap * gap <
             VertexingConfig::kJoinChi2 * (cluster.tracks / cluster.weight + last.tracks / last.weight) / 2 +
                 VertexingConfig::kSatelliteDistance * VertexingConfig::kSatelliteDistance;
    };
    if (merged.empty() || !is_near(merged.back())) merged.emplace_back();
    merged.back().add(cluster);
  }
  return merged;
}

/// A momentum cannot be known to be higher than its error allows.
float credible_pt2(const Track& track) {
  return 1 / (track.parameters[kQOverPt] * track.parameters[kQOverPt] +
              VertexingConfig::kPtVariances * track.covariance[packed(kQOverPt, kQOverPt)]);
}

Vertex vertex_of(const Detector& detector, const Reconstruction& found, std::span<const BeamCrossing> own) {
  Cluster cluster;
  for (const BeamCrossing& crossing : own) cluster.add(crossing);
  const BeamSpot& beam = detector.beam;
  const float var_xy = beam.sigma_xy * beam.sigma_xy;
  const float unknown_in_plane = detector.measures_z ? 0 : NAN;
  Vertex vertex{Vertex::Kind::kPrimary,
                cluster.tracks,
                detector.measures_z ? cluster.tracks - 1 : 0,
                0,
                {beam.x, beam.y, cluster.z() + unknown_in_plane},
                {var_xy, 0, var_xy, unknown_in_plane, unknown_in_plane,
                 static_cast<float>(1 / cluster.weight) + unknown_in_plane},
                0,
                NAN,
                0,
                NAN,
                NAN,
                NAN,
                NAN};
  for (const BeamCrossing& crossing : own) {
    vertex.chi2 += (crossing.z - cluster.z()) * (crossing.z - cluster.z()) * crossing.weight;
    vertex.sum_pt2 += credible_pt2(found.tracks[crossing.track]);
  }
  return vertex;
}

void add_target_vertex(const Plan& plan, std::span<const int> displaced, Reconstruction& found) {
  std::vector<Trajectory> paths;
  std::vector<Track*> own;
  for (std::size_t index = 0; index < found.tracks.size(); ++index) {
    Track& track = found.tracks[index];
    if (displaced[index] != 0 || !(origin_chi2(track, plan) < VertexingConfig::kFromBeamChi2)) continue;
    paths.emplace_back(track, plan);
    own.push_back(&track);
  }
  if (own.size() < 2) return;

  const BeamSpot& target = plan.tables().beam;
  const FittedVertex fitted = fit_vertex(std::move(paths), {target.x, target.y, target.z});
  Vertex vertex = fitted.as(Vertex::Kind::kPrimary, static_cast<int>(own.size()));
  for (Track* track : own) {
    const auto& parameters = track->parameters;
    const Triple heading = plan.frame().turned_back(
        Triple{std::cos(parameters[kPhi]), std::sin(parameters[kPhi]), std::sinh(parameters[kEta])});
    vertex.sum_pt2 += (heading[0] * heading[0] + heading[1] * heading[1]) * credible_pt2(*track);
    track->vertex = 1;
  }
  found.vertices.push_back(vertex);
}

}  // namespace

void add_primary_vertices(const Plan& plan, std::span<const int> displaced_vertex_of_track, Reconstruction& found) {
  const Detector& detector = plan.detector();
  if (detector.has_target) return add_target_vertex(plan, displaced_vertex_of_track, found);
  const std::vector<BeamCrossing> crossings = beam_crossings(detector, displaced_vertex_of_track, found);
  const std::vector<Cluster> seeds = seed_clusters(crossings);
  std::vector<BeamCrossing> assigned;
  assigned.reserve(crossings.size());
  struct Collision {
    Vertex vertex;
    std::span<const BeamCrossing> own;
  };
  std::vector<Collision> collisions;
  auto next = crossings.begin();
  for (std::size_t seed = 0; seed < seeds.size(); ++seed) {
    const float z = seeds[seed].z();
    const float border = seed + 1 < seeds.size() ? (z + seeds[seed + 1].z()) / 2 : INFINITY;
    const std::size_t first = assigned.size();
    for (; next != crossings.end() && next->z < border; ++next) {
      if ((next->z - z) * (next->z - z) * next->weight < VertexingConfig::kAssignChi2) assigned.push_back(*next);
    }
    const auto own = std::span(assigned).subspan(first);
    if (own.size() >= 2) collisions.push_back({vertex_of(detector, found, own), own});
  }
  const auto hardness = [](const Collision& collision) {
    return std::isnan(collision.vertex.sum_pt2) ? static_cast<float>(collision.vertex.tracks)
                                                : collision.vertex.sum_pt2;
  };
  std::ranges::sort(collisions, {},
                    [&](const Collision& collision) { return std::pair(-hardness(collision), collision.own.data()); });
  for (const auto& [vertex, own] : collisions) {
    found.vertices.push_back(vertex);
    for (const BeamCrossing& crossing : own)
      found.tracks[crossing.track].vertex = static_cast<int>(found.vertices.size());
  }
}

}  // namespace sagitta::tracking
