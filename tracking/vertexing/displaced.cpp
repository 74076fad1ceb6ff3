// Pairs of tracks that miss the beam and meet are seeds. The seed that most other tracks agree with becomes a vertex.
#include <algorithm>
#include <numeric>
#include <optional>
#include <ranges>

#include "common/event/units.hpp"
#include "tracking/vertexing/displaced_track.hpp"
#include "tracking/vertexing/vertices.hpp"

namespace sagitta::tracking {
namespace {

constexpr float kMissesBeamChi2 = 9;
constexpr float kSurelyMissesChi2 = 20;
/// All tracks pass through a target, so those that a wrong hit has bent meet there far more often.
constexpr float kSurelyMissesTargetChi2 = 40;
constexpr double kPairChi2 = 7;     // one degree of freedom
constexpr double kMemberChi2 = 14;  // two
/// These keep the work in bounds when thousands of tracks share a point, as they do if the beam is misplaced.
constexpr std::size_t kMostStrays = 5000;
constexpr std::size_t kEnoughPartners = 12;
constexpr double kNearMissChi2 = 40;
constexpr double kLeastSignificance = 4;
constexpr double kHitSigmas = 4;  // how far a vertex may seem to lie beyond a track's first hit

struct Member : DisplacedTrack {
  int track;
  std::vector<int> partners;
  bool is_vetoed = false;
};

struct Group {
  FittedVertex vertex;
  std::vector<int> members;
  bool is_v0 = false;  ///< a pair that comes from the target, which is surer than three tracks that only meet

  [[nodiscard]] std::pair<double, double> rank() const {
    return {is_v0 ? 3.5 : static_cast<double>(members.size()), -vertex.chi2};
  }
};

double radial_error(const FittedVertex& vertex) {
  const double r = std::max(radius_of(vertex.at), 1e-3);
  return std::sqrt(vertex.variance_along({vertex.at[0] / r, vertex.at[1] / r, 0}));
}

bool is_in_material(const Frame& frame, const FittedVertex& vertex) {
  constexpr double kSupports = 1;  // mm beside the sensors
  const Position at = frame.point_in_lab(vertex.at);
  const double r = radius_of(at);
  return std::ranges::any_of(frame.detector().layers, [&](const Layer& layer) {
    const double depth = std::abs((layer.is_disc() ? at[2] : r) - layer.position);
    const double v = layer.is_disc() ? r : at[2];
    const double error =
        layer.is_disc() ? std::sqrt(vertex.variance_along(frame.turned(Position{0, 0, 1}))) : radial_error(vertex);
    return layer.material > 0 && v >= layer.low && v <= layer.high && layer.outline.holds(at[0], at[1]) &&
           depth < layer.thickness / 2 + kSupports + 2 * error;
  });
}

class VertexFinder {
 public:
  VertexFinder(const Plan& plan, HitColumns hits, Reconstruction& found, const RunControl& control)
      : plan_(plan), detector_(plan.detector()), found_(found), control_(control) {
    auto first_hit = found.track_hits.begin();
    for (int index = 0; index < std::ssize(found.tracks); first_hit += found.tracks[index++].hit_count) {
      const Track& track = found.tracks[index];
      if (!(origin_chi2(track, plan.tables()) > kMissesBeamChi2)) continue;
      if (tracks_.size() == kMostStrays) {
        found.saturated = true;
        break;
      }
      tracks_.push_back({{plan, track, {hits.x[*first_hit], hits.y[*first_hit], hits.z[*first_hit]}}, index, {}});
    }
  }

  std::vector<Vertex> find() {
    std::vector<Group> groups = seed_pairs();
    for (Group& group : groups) {
      if (control_.gives_up()) return {};
      for (const int member : {group.members[0], group.members[1]}) gather(group, tracks_[member].partners);
    }
    // A group is refined when its turn comes, and goes back in line if that has made it smaller.
    const auto is_worse = [](const Group& a, const Group& b) { return a.rank() < b.rank(); };
    std::ranges::make_heap(groups, is_worse);
    std::vector<Vertex> vertices;
    while (!groups.empty() && !control_.gives_up()) {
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
        for (const int member : group.members) tracks_[member].is_vetoed = true;
      }
    }
    return vertices;
  }

 private:
  [[nodiscard]] bool is_taken(int track) const {
    return tracks_[track].is_vetoed || found_.tracks[tracks_[track].track].vertex != 0;
  }

  [[nodiscard]] bool starts_outside(int track, const FittedVertex& vertex) const {
    return radius_of(vertex.at) < tracks_[track].start_radius() + kHitSigmas * radial_error(vertex) + 1;
  }

  [[nodiscard]] FittedVertex fit(const std::vector<int>& members, const Position& start) const {
    std::vector<Trajectory> paths;
    paths.reserve(members.size());
    for (const int member : members) paths.push_back(tracks_[member].path_near(start));
    return fit_vertex(std::move(paths), start);
  }

  [[nodiscard]] Position momentum_of(int track, const Position& at) const {
    return tracks_[track].path_near(at).residual(at).momentum;
  }

  [[nodiscard]] bool is_v0(const Group& pair) const {
    constexpr double kLeastMiss = 0.5;  // mm
    constexpr double kAngle = 0.01;     // several times what scattering and the momenta's errors give
    const auto charge = [&](int member) {
      return found_.tracks[tracks_[pair.members[member]].track].parameters[kQOverPt];
    };
    if (!detector_.has_target || charge(0) * charge(1) > 0) return false;
    const Position& at = pair.vertex.at;
    const Position first = momentum_of(pair.members[0], at);
    const Position second = momentum_of(pair.members[1], at);
    const double times = at[0] / (first[0] + second[0]);
    const BeamSpot& target = plan_.tables().beam;
    return at[0] > 0 && std::hypot(at[1] - target.y - times * (first[1] + second[1]),
                                   at[2] - target.z - times * (first[2] + second[2])) < kLeastMiss + kAngle * at[0];
  }

  std::vector<Group> seed_pairs() {
    std::vector<Group> groups;
    for (int a = 0; a < std::ssize(tracks_) && !control_.gives_up(); ++a) {
      for (int b = a + 1; b < std::ssize(tracks_); ++b) {
        const auto [fewer, more] = std::minmax({tracks_[a].partners.size(), tracks_[b].partners.size()});
        if (fewer >= kEnoughPartners || more >= 3 * kEnoughPartners) continue;

        for (const Position& point : tracks_[a].intersections(tracks_[b])) {
          const FittedVertex vertex = fit({a, b}, point);
          if (!(vertex.chi2 < kPairChi2) || !starts_outside(a, vertex) || !starts_outside(b, vertex)) continue;
          groups.push_back({vertex, {a, b}});
          if (is_v0(groups.back())) groups.push_back({vertex, {a, b}, true});
          tracks_[a].partners.push_back(b);
          tracks_[b].partners.push_back(a);
        }
      }
    }
    return groups;
  }

  /// Adds those of the others that are free and pass through the vertex.
  void gather(Group& group, const auto& others) const {
    for (const int other : others) {
      if (group.is_v0 || is_taken(other) || std::ranges::count(group.members, other) > 0) continue;
      if (starts_outside(other, group.vertex) &&
          group.vertex.distance_of(tracks_[other].path_near(group.vertex.at)) < kMemberChi2)
        group.members.push_back(other);
    }
  }

  /// A near miss of a sure vertex is one of its tracks with a wrong hit, and must not seed another.
  void take(const Group& group, int number) {
    for (const int member : group.members) found_.tracks[tracks_[member].track].vertex = -number;
    if (group.members.size() < 3) return;
    for (int other = 0; other < std::ssize(tracks_); ++other) {
      if (!is_taken(other) && group.vertex.distance_of(tracks_[other].path_near(group.vertex.at)) < kNearMissChi2)
        tracks_[other].is_vetoed = true;
    }
  }

  void drop_outliers(Group& group) const {
    const auto chi2_of = [&](int member) {
      const auto pull = tracks_[member].path_near(group.vertex.at).residual(group.vertex.at).pull;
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
    drop_outliers(group);
    for (const int member : {group.members[0], group.members[1]}) gather(group, tracks_[member].partners);
    if (group.members.size() > kEnoughPartners / 2)
      gather(group, std::views::iota(0, static_cast<int>(tracks_.size())));
    drop_outliers(group);
  }

  [[nodiscard]] std::optional<Vertex> describe(const Group& group) const {
    const auto& [at, covariance, chi2] = group.vertex;
    const auto tracks = static_cast<int>(group.members.size());
    const int ndf = detector_.measures_z ? 2 * tracks - 3 : tracks - 2;
    const BeamSpot& beam = plan_.tables().beam;
    const Position flight{at[0] - beam.x, at[1] - beam.y, detector_.has_target ? at[2] - beam.z : 0};
    const double distance = std::hypot(flight[0], flight[1], flight[2]);
    const double significance =
        distance / std::sqrt(group.vertex.variance_along(flight) / (distance * distance) + std::pow(beam.sigma_xy, 2));
    Position total{};
    double energy = 0;
    double sum_pt2 = 0;
    double fastest = 0;
    for (const int member : group.members) {
      const Position p = plan_.frame().turned_back(momentum_of(member, at));
      for (int i = 0; i < 3; ++i) total[i] += p[i];
      const double momentum = std::hypot(p[0], p[1], p[2]);
      energy += std::hypot(momentum, double{kPionMass});
      fastest = std::max(fastest, momentum);
      sum_pt2 += p[0] * p[0] + p[1] * p[1];
    }
    // In the plane any two tracks meet, and three often do. Tracks that head back to the beam met by chance.
    const bool is_plausible =
        ndf >= (detector_.measures_z ? 1 : 2) && chi2 < kPairChi2 + 2 * (ndf - 1) &&
        significance > kLeastSignificance &&
        !(std::inner_product(flight.begin(), flight.end(), plan_.frame().turned(total).begin(), 0.0) < 0);
    // Among thousands of prompt tracks a few seem to miss the beam, and those may meet.
    const auto may_be_prompt = [&](int member) {
      return origin_chi2(found_.tracks[tracks_[member].track], plan_.tables()) <
             (detector_.has_target ? kSurelyMissesTargetChi2 : kSurelyMissesChi2);
    };
    if (!is_plausible || tracks - std::ranges::count_if(group.members, may_be_prompt) < (group.is_v0 ? 1 : 2))
      return std::nullopt;
    Vertex vertex = group.vertex.as(Vertex::Kind::kDisplaced, tracks);
    vertex.ndf = ndf;
    vertex.in_material = is_in_material(plan_.frame(), group.vertex) ? 1 : 0;
    vertex.pt = static_cast<float>(radius_of(total));
    vertex.sum_pt2 = static_cast<float>(sum_pt2);
    const auto mass_with = [&](double all_energy) {
      return static_cast<float>(
          std::sqrt(all_energy * all_energy - total[0] * total[0] - total[1] * total[1] - total[2] * total[2]));
    };
    vertex.mass = mass_with(energy);
    if (tracks == 2)
      vertex.lambda_mass =
          mass_with(energy + std::hypot(fastest, double{kProtonMass}) - std::hypot(fastest, double{kPionMass}));
    vertex.flight = static_cast<float>(distance);
    vertex.significance = static_cast<float>(significance);
    if (!detector_.measures_z)
      vertex.position[2] = vertex.covariance[3] = vertex.covariance[4] = vertex.covariance[5] = NAN;
    return vertex;
  }

  const Plan& plan_;
  const Detector& detector_;
  Reconstruction& found_;
  const RunControl& control_;
  std::vector<Member> tracks_;
};

}  // namespace

std::vector<Vertex> find_displaced_vertices(const Plan& plan, HitColumns hits, Reconstruction& found,
                                            const RunControl& control) {
  return VertexFinder(plan, hits, found, control).find();
}

}  // namespace sagitta::tracking
