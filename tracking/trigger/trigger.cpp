#include "tracking/trigger/trigger.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "common/event/units.hpp"
#include "tracking/trigger/config.hpp"
#include "tracking/vertexing/vertices.hpp"

namespace sagitta::tracking {
namespace {

bool at_least(float value, float cut) { return cut == 0 || value >= cut; }

/// The pT that a track is known to have: two standard deviations below the fitted one, in 1/pT.
float pt_of(const Track& track) {
  return 1 / (std::abs(track.parameters[kQOverPt]) +
              TriggerConfig::kPtSigmas * std::sqrt(track.covariance[packed(kQOverPt, kQOverPt)]));
}

/// The shares of a displaced vertex's pT and mass that its tracks are known to have. The mass squared goes as the sum
/// of the products of two momenta.
struct KnownShares {
  float pt = 1, mass = 1;

  KnownShares() = default;
  KnownShares(int vertex_id, const std::vector<Track>& tracks) {
    double known = 0, fitted = 0, known_pairs = 0, fitted_pairs = 0;
    for (const Track& track : tracks) {
      if (track.vertex != vertex_id) continue;
      const double own_fitted = 1 / std::abs(double{track.parameters[kQOverPt]});
      known_pairs += known * pt_of(track);
      fitted_pairs += fitted * own_fitted;
      known += pt_of(track);
      fitted += own_fitted;
    }
    pt = static_cast<float>(known / fitted);
    mass = static_cast<float>(std::sqrt(known_pairs / fitted_pairs));
  }
};

/// Tracks from other collisions do not count against it.
bool is_isolated(const Track& track, const std::vector<Track>& tracks, float max_activity, bool has_target) {
  const float same_collision = has_target ? INFINITY : TriggerConfig::kSameCollisionZ;
  float allowance = max_activity * pt_of(track);
  for (const Track& other : tracks) {
    if (&other == &track || std::abs(other.parameters[kZ0] - track.parameters[kZ0]) > same_collision) continue;
    const float phi = std::remainder(other.parameters[kPhi] - track.parameters[kPhi], kTwoPi);
    const float eta = std::isnan(track.parameters[kEta]) ? 0 : other.parameters[kEta] - track.parameters[kEta];
    if (phi * phi + eta * eta < TriggerConfig::kIsolationCone * TriggerConfig::kIsolationCone)
      allowance -= pt_of(other);
    if (!(allowance >= 0)) return false;
  }
  return true;
}

bool passes(const TriggerLine& line, const Track& track, const Detector& detector, const std::vector<Track>& tracks) {
  return at_least(pt_of(track), line.min_pt) && at_least(static_cast<float>(track.hit_count), line.min_hits) &&
         (line.max_eta == 0 || std::abs(track.parameters[kEta]) <= line.max_eta) &&
         (line.min_d0_significance == 0 || std::sqrt(impact_chi2(track, detector.beam)) >= line.min_d0_significance) &&
         (line.max_activity == 0 || is_isolated(track, tracks, line.max_activity, detector.has_target));
}

bool passes(const TriggerLine& line, const Vertex& vertex, KnownShares known = {}) {
  const bool is_primary = vertex.kind == Vertex::Kind::kPrimary;
  return is_primary == (line.object == TriggerLine::Object::kPrimaryVertex) &&
         at_least(static_cast<float>(vertex.tracks), line.min_tracks) &&
         at_least(is_primary ? std::sqrt(vertex.sum_pt2) : vertex.pt * known.pt, line.min_pt) &&
         at_least(vertex.mass * known.mass, line.min_mass) && at_least(vertex.flight, line.min_flight) &&
         at_least(vertex.significance, line.min_significance) && !(line.outside_material && vertex.in_material != 0);
}

bool has_enough(const TriggerLine& line, const Detector& detector, const Reconstruction& found) {
  int wanted = line.count;
  if (line.object == TriggerLine::Object::kTrack) {
    return std::ranges::any_of(
        found.tracks, [&](const Track& track) { return passes(line, track, detector, found.tracks) && --wanted == 0; });
  }
  for (int index = 0; index < std::ssize(found.vertices); ++index) {
    const Vertex& vertex = found.vertices[index];
    if (!passes(line, vertex)) continue;
    // A primary vertex's sum_pt2 allows for its tracks' errors already.
    if (vertex.kind == Vertex::Kind::kDisplaced && !passes(line, vertex, {index + 1, found.tracks})) continue;
    if (--wanted == 0) return true;
  }
  return false;
}

/// The finaliser of SplitMix64.
std::uint64_t mixed(std::uint64_t value) {
  value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9;
  value = (value ^ value >> 27) * 0x94D049BB133111EB;
  return value ^ value >> 31;
}

/// The name is mixed in, so that two prescaled lines keep different events.
std::uint64_t prescale_hash(HitColumns hits, const std::string& name) {
  std::uint64_t hash = 0;
  for (std::size_t hit = 0; hit < hits.size(); ++hit) {
    hash += mixed(std::uint64_t{std::bit_cast<std::uint32_t>(hits.x[hit])} << 32 |
                  std::bit_cast<std::uint32_t>(hits.y[hit]));
  }
  for (const unsigned char letter : name) hash = mixed(hash + letter);
  return hash;
}

}  // namespace

FiredLines decide(const Menu& menu, const Detector& detector, HitColumns hits, const Reconstruction& found) {
  FiredLines fired = 0;
  for (std::size_t index = 0; index < menu.size(); ++index) {
    const TriggerLine& line = menu[index];
    if (has_enough(line, detector, found) &&
        (line.prescale == 1 || prescale_hash(hits, line.name) % line.prescale == 0))
      fired |= FiredLines{1} << index;
  }
  return fired;
}

}  // namespace sagitta::tracking
