// Pairs of tracks that miss the beam and meet are seeds. The seed that most other tracks agree with becomes a vertex.
#include <algorithm>
#include <optional>
#include <ranges>

#include "common/model/units.hpp"
#include "worker/tracking/vertexing/vertex_fit.hpp"
#include "worker/tracking/vertexing/vertices.hpp"

namespace sagitta::tracking {
namespace {

constexpr float kMissesBeamChi2 = 9;
constexpr float kSurelyMissesChi2 = 20;
constexpr double kPairChi2 = 7;     // one degree of freedom
constexpr double kMemberChi2 = 14;  // two
/// These keep the work in bounds when thousands of tracks share a point, as they do if the beam is misplaced.
constexpr std::size_t kMostStrays = 5000;
constexpr std::size_t kEnoughPartners = 12;
constexpr double kNearMissChi2 = 40;
constexpr double kLeastSignificance = 4;
constexpr double kHitSigmas = 4;  // how far a vertex may seem to lie beyond a track's first hit

struct Stray {
  int track;
  Trajectory path;
  Position first_hit;
  double z_doubt;
  std::vector<int> partners;
  bool is_spent = false;
};

struct Group {
  FittedVertex vertex;
  std::vector<int> members;

  [[nodiscard]] std::pair<std::size_t, double> rank() const { return {members.size(), -vertex.chi2}; }
};

double radius_of(const Position& point) { return std::sqrt(point[0] * point[0] + point[1] * point[1]); }

double radial_error(const FittedVertex& vertex) {
  const double r = std::max(radius_of(vertex.at), 1e-3);
  return std::sqrt(vertex.variance_along({vertex.at[0] / r, vertex.at[1] / r, 0}));
}

bool is_in_material(const Detector& detector, const FittedVertex& vertex) {
  constexpr double kSupports = 1;  // mm beside the sensors
  const double r = radius_of(vertex.at);
  return std::ranges::any_of(detector.layers, [&](const Layer& layer) {
    const double depth = std::abs((layer.is_disc() ? vertex.at[2] : r) - layer.position);
    const double v = layer.is_disc() ? r : vertex.at[2];
    const double error = layer.is_disc() ? std::sqrt(vertex.covariance[packed(2, 2)]) : radial_error(vertex);
    return layer.material > 0 && v >= layer.low && v <= layer.high &&
           depth < layer.thickness / 2 + kSupports + 2 * error;
  });
}

class VertexFinder {
 public:
  VertexFinder(const Detector& detector, HitColumns hits, Reconstruction& found) : detector_(detector), found_(found) {
    auto first_hit = found.track_hits.begin();
    for (int index = 0; index < std::ssize(found.tracks); first_hit += found.tracks[index++].hit_count) {
      const Track& track = found.tracks[index];
      if (!(impact_chi2(track, detector.beam) > kMissesBeamChi2)) continue;
      if (strays_.size() == kMostStrays) {
        found.saturated = true;
        break;
      }
      // A shallow crossing is uncertain along the tracks, and so in z.
      const double z_doubt = detector.measures_z ? 5 * std::sqrt(track.covariance[packed(kZ0, kZ0)]) + 10 : 1;
      strays_.push_back({index,
                         Trajectory(track, detector),
                         {hits.x[*first_hit], hits.y[*first_hit], hits.z[*first_hit]},
                         z_doubt,
                         {}});
    }
  }

  std::vector<Vertex> find() {
    std::vector<Group> groups = seed_pairs();
    for (Group& group : groups) {
      for (const int member : {group.members[0], group.members[1]}) gather(group, strays_[member].partners);
    }
    // A group is refined when its turn comes, and goes back in line if that has made it smaller.
    const auto is_worse = [](const Group& a, const Group& b) { return a.rank() < b.rank(); };
    std::ranges::make_heap(groups, is_worse);
    std::vector<Vertex> vertices;
    while (!groups.empty()) {
      std::ranges::pop_heap(groups, is_worse);
      Group group = std::move(groups.back());
      groups.pop_back();
      if (is_taken(group.members[0]) || is_taken(group.members[1])) continue;
      const std::size_t promised = group.members.size();
      refine(group);
      if (group.members.size() < promised) {
        groups.push_back(std::move(group));
        std::ranges::push_heap(groups, is_worse);
      } else if (const auto vertex = describe(group)) {
        vertices.push_back(*vertex);
        take(group, static_cast<int>(vertices.size()));
      } else if (group.members.size() > kEnoughPartners) {
        // Each pair of a large group would only find it again.
        for (const int member : group.members) strays_[member].is_spent = true;
      }
    }
    return vertices;
  }

 private:
  [[nodiscard]] bool is_taken(int stray) const {
    return strays_[stray].is_spent || found_.tracks[strays_[stray].track].vertex != 0;
  }

  [[nodiscard]] bool starts_outside(int stray, const FittedVertex& vertex) const {
    return radius_of(vertex.at) < radius_of(strays_[stray].first_hit) + kHitSigmas * radial_error(vertex) + 1;
  }

  [[nodiscard]] FittedVertex fit(const std::vector<int>& members, const Position& start) const {
    std::vector<const Trajectory*> paths(members.size());
    std::ranges::transform(members, paths.begin(), [&](int member) { return &strays_[member].path; });
    return fit_vertex(paths, start);
  }

  std::vector<Group> seed_pairs() {
    constexpr double kSlack = 30;  // mm; the error along a shallow crossing
    std::vector<Group> groups;
    for (int a = 0; a < std::ssize(strays_); ++a) {
      for (int b = a + 1; b < std::ssize(strays_); ++b) {
        const auto [fewer, more] = std::minmax({strays_[a].partners.size(), strays_[b].partners.size()});
        if (fewer >= kEnoughPartners || more >= 3 * kEnoughPartners) continue;
        const double furthest = std::min(radius_of(strays_[a].first_hit), radius_of(strays_[b].first_hit)) + kSlack;
        for (Position point : strays_[a].path.meetings(strays_[b].path)) {
          if (!(radius_of(point) < furthest)) continue;
          point[2] = strays_[a].path.z_near(point);
          if (std::abs(point[2] - strays_[b].path.z_near(point)) > strays_[a].z_doubt + strays_[b].z_doubt) continue;
          const FittedVertex vertex = fit({a, b}, point);
          if (!(vertex.chi2 < kPairChi2) || !starts_outside(a, vertex) || !starts_outside(b, vertex)) continue;
          groups.push_back({vertex, {a, b}});
          strays_[a].partners.push_back(b);
          strays_[b].partners.push_back(a);
        }
      }
    }
    return groups;
  }

  /// Adds those of the others that are free and pass through the vertex.
  void gather(Group& group, const auto& others) const {
    for (const int other : others) {
      if (is_taken(other) || std::ranges::count(group.members, other) > 0) continue;
      if (starts_outside(other, group.vertex) && group.vertex.distance_of(strays_[other].path) < kMemberChi2)
        group.members.push_back(other);
    }
  }

  /// A near miss of a sure vertex is one of its tracks with a wrong hit, and must not seed another.
  void take(const Group& group, int number) {
    for (const int member : group.members) found_.tracks[strays_[member].track].vertex = -number;
    if (group.members.size() < 3) return;
    for (int other = 0; other < std::ssize(strays_); ++other) {
      if (!is_taken(other) && group.vertex.distance_of(strays_[other].path) < kNearMissChi2)
        strays_[other].is_spent = true;
    }
  }

  void drop_misfits(Group& group) const {
    const auto chi2_of = [&](int member) {
      const auto pull = strays_[member].path.miss(group.vertex.at).pull;
      return pull[0] * pull[0] + pull[1] * pull[1];
    };
    for (group.vertex = fit(group.members, group.vertex.at); group.members.size() > 2;
         group.vertex = fit(group.members, group.vertex.at)) {
      const auto worst = std::ranges::max_element(group.members, {}, chi2_of);
      // A member has pulled the vertex towards itself, the more so the fewer there are.
      if (chi2_of(*worst) < kMemberChi2 * (1 - 1.5 / static_cast<double>(group.members.size()))) return;
      group.members.erase(worst);
    }
  }

  void refine(Group& group) const {
    std::erase_if(group.members, [&](int member) { return is_taken(member); });
    drop_misfits(group);
    for (const int member : {group.members[0], group.members[1]}) gather(group, strays_[member].partners);
    if (group.members.size() > kEnoughPartners / 2)
      gather(group, std::views::iota(0, static_cast<int>(strays_.size())));
    drop_misfits(group);
  }

  [[nodiscard]] std::optional<Vertex> describe(const Group& group) const {
    const auto& [at, covariance, chi2] = group.vertex;
    const auto tracks = static_cast<int>(group.members.size());
    const int ndf = detector_.measures_z ? 2 * tracks - 3 : tracks - 2;
    const Position flight{at[0] - detector_.beam.x, at[1] - detector_.beam.y, 0};
    const double distance = radius_of(flight);
    const double significance = distance / std::sqrt(group.vertex.variance_along(flight) / (distance * distance) +
                                                     std::pow(detector_.beam.sigma_xy, 2));
    Position total{};
    double energy = 0;
    double sum_pt2 = 0;
    for (const int member : group.members) {
      const Position p = strays_[member].path.miss(at).momentum;
      for (int i = 0; i < 3; ++i) total[i] += p[i];
      energy += std::hypot(std::hypot(p[0], p[1], p[2]), double{kPionMass});
      sum_pt2 += p[0] * p[0] + p[1] * p[1];
    }
    // In the plane any two tracks meet, and three often do. Tracks that head back to the beam met by chance.
    const bool is_plausible = ndf >= (detector_.measures_z ? 1 : 2) && chi2 < kPairChi2 + 2 * (ndf - 1) &&
                              significance > kLeastSignificance && !(total[0] * flight[0] + total[1] * flight[1] < 0);
    // Among thousands of prompt tracks a few seem to miss the beam, and those may meet.
    const auto is_doubtful = [&](int member) {
      return impact_chi2(found_.tracks[strays_[member].track], detector_.beam) < kSurelyMissesChi2;
    };
    if (!is_plausible || tracks - std::ranges::count_if(group.members, is_doubtful) < 2) return std::nullopt;
    const auto narrow = [](double value) { return static_cast<float>(value); };
    Vertex vertex{Vertex::Kind::kDisplaced,
                  tracks,
                  ndf,
                  is_in_material(detector_, group.vertex) ? 1 : 0,
                  {},
                  {},
                  narrow(chi2),
                  narrow(radius_of(total)),
                  narrow(sum_pt2),
                  narrow(std::sqrt(energy * energy - total[0] * total[0] - total[1] * total[1] - total[2] * total[2])),
                  narrow(distance),
                  narrow(significance)};
    std::ranges::transform(at, vertex.position.begin(), narrow);
    std::ranges::transform(covariance, vertex.covariance.begin(), narrow);
    if (!detector_.measures_z)
      vertex.position[2] = vertex.covariance[3] = vertex.covariance[4] = vertex.covariance[5] = NAN;
    return vertex;
  }

  const Detector& detector_;
  Reconstruction& found_;
  std::vector<Stray> strays_;
};

}  // namespace

std::vector<Vertex> find_displaced_vertices(const Detector& detector, HitColumns hits, Reconstruction& found) {
  return VertexFinder(detector, hits, found).find();
}

}  // namespace sagitta::tracking
