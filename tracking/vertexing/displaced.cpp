// Pairs of tracks that miss the beam and meet are seeds. The seed that most other tracks agree with becomes a vertex.
#include <algorithm>
#include <numeric>
#include <optional>
#include <ranges>

#include "common/event/units.hpp"
#include "tracking/vertexing/config.hpp"
#include "tracking/vertexing/displaced_track.hpp"
#include "tracking/vertexing/vertices.hpp"

namespace sagitta::tracking {
namespace {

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
    return {is_v0 ? VertexingConfig::kV0Rank : static_cast<double>(members.size()), -vertex.chi2};
  }
};

double radial_error(const FittedVertex& vertex) {
  const double r = std::max(radius_of(vertex.at), 1e-3);
  return std::sqrt(vertex.variance_along({vertex.at[0] / r, vertex.at[1] / r, 0}));
}

bool is_in_material(const Frame& frame, const FittedVertex& vertex) {
  const Position at = frame.point_in_lab(vertex.at);
  const double r = radius_of(at);
  return std::ranges::any_of(frame.detector().layers, [&](const Layer& layer) {
    const double depth = std::abs((layer.is_disc() ? at[2] : r) - layer.position);
    const double v = layer.is_disc() ? r : at[2];
    const double error =
        layer.is_disc() ? std::sqrt(vertex.variance_along(frame.turned(Position{0, 0, 1}))) : radial_error(vertex);
    return layer.material > 0 && v >= layer.low && v <= layer.high && layer.outline.holds(at[0], at[1]) &&
           depth < layer.thickness / 2 + VertexingConfig::kSupportThickness + VertexingConfig::kMaterialSigmas * error;
  });
}

class VertexFinder {
 public:
  VertexFinder(const Plan& plan, HitColumns hits, const Reconstruction& found, const WorkControl& control)
      : plan_(plan), detector_(plan.detector()), found_(found), control_(control) {
    result_.vertex_of_track.resize(found.tracks.size());
    auto first_hit = found.track_hits.begin();
    for (int index = 0; index < std::ssize(found.tracks); first_hit += found.tracks[index++].hit_count) {
      const Track& track = found.tracks[index];
      if (!(origin_chi2(track, plan) > VertexingConfig::kDisplacedChi2)) continue;
      if (tracks_.size() == VertexingConfig::kMaxDisplacedTracks) {
        result_.has_skipped_tracks = true;
        break;
      }
      tracks_.push_back({{plan, track, {hits.x[*first_hit], hits.y[*first_hit], hits.z_of(*first_hit)}}, index, {}});
    }
  }

  DisplacedVertices find() && {
    std::vector<Group> groups = seed_pairs();
    for (Group& group : groups) {
      if (control_.gives_up()) return std::move(result_);
      for (const int member : {group.members[0], group.members[1]}) gather(group, tracks_[member].partners);
    }
    // A group is refined when it is the best, and returns to the heap if that has made it smaller.
    const auto is_worse = [](const Group& a, const Group& b) { return a.rank() < b.rank(); };
    std::ranges::make_heap(groups, is_worse);
    std::vector<Vertex>& vertices = result_.vertices;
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
      } else if (group.members.size() > VertexingConfig::kEnoughPartners) {
        // Each pair of a large group would only find it again.
        for (const int member : group.members) tracks_[member].is_vetoed = true;
      }
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool is_taken(int track) const {
    return tracks_[track].is_vetoed || result_.vertex_of_track[tracks_[track].track] != 0;
  }

  [[nodiscard]] bool starts_outside(int track, const FittedVertex& vertex) const {
    return radius_of(vertex.at) < tracks_[track].start_radius() +
                                      VertexingConfig::kFirstHitSigmas * radial_error(vertex) +
                                      VertexingConfig::kFirstHitSlack;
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
                                   at[2] - target.z - times * (first[2] + second[2])) <
                            VertexingConfig::kV0Distance + VertexingConfig::kV0Angle * at[0];
  }

  std::vector<Group> seed_pairs() {
    std::vector<Group> groups;
    for (int a = 0; a < std::ssize(tracks_) && !control_.gives_up(); ++a) {
      for (int b = a + 1; b < std::ssize(tracks_); ++b) {
        const auto [fewer, more] = std::minmax({tracks_[a].partners.size(), tracks_[b].partners.size()});
        if (fewer >= VertexingConfig::kEnoughPartners || more >= 3 * VertexingConfig::kEnoughPartners) continue;

        for (const Position& point : tracks_[a].intersections(tracks_[b])) {
          const FittedVertex vertex = fit({a, b}, point);
          if (!(vertex.chi2 < VertexingConfig::kPairChi2) || !starts_outside(a, vertex) || !starts_outside(b, vertex))
            continue;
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
      if (group.is_v0 || is_taken(other) || std::ranges::contains(group.members, other)) continue;
      if (starts_outside(other, group.vertex) &&
          group.vertex.distance_of(tracks_[other].path_near(group.vertex.at)) < VertexingConfig::kMemberChi2)
        group.members.push_back(other);
    }
  }

  /// A near miss of a sure vertex is one of its tracks with a wrong hit, and must not seed another.
  void take(const Group& group, int number) {
    for (const int member : group.members) result_.vertex_of_track[tracks_[member].track] = number;
    if (group.members.size() < 3) return;
    for (int other = 0; other < std::ssize(tracks_); ++other) {
      if (!is_taken(other) &&
          group.vertex.distance_of(tracks_[other].path_near(group.vertex.at)) < VertexingConfig::kNearMissChi2)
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
      if (chi2_of(*worst) < VertexingConfig::kMemberChi2 * (1 - 1.5 / static_cast<double>(group.members.size())))
        return;
      group.members.erase(worst);
    }
  }

  void refine(Group& group) const {
    std::erase_if(group.members, [&](int member) { return is_taken(member); });
    drop_outliers(group);
    for (const int member : {group.members[0], group.members[1]}) gather(group, tracks_[member].partners);
    if (group.members.size() > VertexingConfig::kEnoughPartners / 2)
      gather(group, std::views::iota(0, static_cast<int>(tracks_.size())));
    drop_outliers(group);
  }

  [[nodiscard]] std::optional<Vertex> describe(const Group& group) const {
    const auto& [at, covariance, chi2] = group.vertex;
    const auto tracks = static_cast<int>(group.members.size());
    const int coordinates = plan_.tables().hit_model.coordinates;
    const int ndf = coordinates * tracks - (coordinates + 1);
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
    // In two dimensions any two tracks meet, and three often do. Tracks that head back to the beam met by chance.
    const bool is_plausible =
        ndf >= (coordinates == 2 ? 1 : 2) && chi2 < VertexingConfig::kPairChi2 + 2 * (ndf - 1) &&
        significance > VertexingConfig::kMinSignificance &&
        !(std::inner_product(flight.begin(), flight.end(), plan_.frame().turned(total).begin(), 0.0) < 0);
    // Among thousands of prompt tracks a few seem to miss the beam, and those may meet.
    const auto may_be_prompt = [&](int member) {
      return origin_chi2(found_.tracks[tracks_[member].track], plan_) <
             (detector_.has_target ? VertexingConfig::kSurelyDisplacedTargetChi2
                                   : VertexingConfig::kSurelyDisplacedChi2);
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
    if (coordinates == 1) vertex.position[2] = vertex.covariance[3] = vertex.covariance[4] = vertex.covariance[5] = NAN;
    return vertex;
  }

  const Plan& plan_;
  const Detector& detector_;
  const Reconstruction& found_;
  DisplacedVertices result_;
  const WorkControl& control_;
  std::vector<Member> tracks_;
};

}  // namespace

DisplacedVertices find_displaced_vertices(const Plan& plan, HitColumns hits, const Reconstruction& found,
                                          const WorkControl& control) {
  return VertexFinder(plan, hits, found, control).find();
}

}  // namespace sagitta::tracking
