#include "validation/score.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <unordered_map>

namespace sagitta::validation {
namespace {

struct ParticleHits {
  std::size_t count = 0;
  std::set<std::int64_t> layers;
};

/// What a track has of the particle that gives it most hits.
struct Majority {
  std::int64_t particle = kNoise;
  std::size_t shared = 0;
  std::size_t track_hits = 0;
  double weight = 0;

  [[nodiscard]] bool is_real() const { return particle != kNoise && 2 * shared > track_hits; }
};

using HitsById = std::unordered_map<std::int64_t, const TrueHit*>;

std::map<std::int64_t, Majority> majorities(const HitsById& truth, const std::vector<Assignment>& found) {
  std::map<std::int64_t, std::vector<const TrueHit*>> tracks;
  for (const auto& [hit_id, track_id] : found) {
    auto& hits = tracks[track_id];
    if (const auto hit = truth.find(hit_id); hit != truth.end()) hits.push_back(hit->second);
  }
  std::map<std::int64_t, Majority> result;
  for (const auto& [track_id, hits] : tracks) {
    std::map<std::int64_t, Majority> shares;
    Majority& best = result[track_id];
    for (const TrueHit* hit : hits) {
      Majority& share = shares[hit->particle];
      share = {hit->particle, share.shared + 1, hits.size(), share.weight + hit->weight};
      if (share.shared > best.shared) best = share;
    }
  }
  return result;
}

}  // namespace

std::size_t EfficiencyTable::bin_of(double value) const {
  return std::max<std::ptrdiff_t>(std::ranges::upper_bound(edges, value) - edges.begin() - 1, 0);
}

Judgement Score::judge(const Truth& truth, const std::vector<Assignment>& found) {
  ++events;
  HitsById hits;
  std::unordered_map<std::int64_t, ParticleHits> particles;
  double total_weight = 0;
  for (const TrueHit& hit : truth.hits) {
    hits[hit.hit_id] = &hit;
    ++particles[hit.particle].count;
    particles[hit.particle].layers.insert(hit.layer);
    total_weight += hit.weight;
  }
  const auto matches = [&](const Majority& track) {
    return track.is_real() && 2 * track.shared > particles[track.particle].count;
  };

  const auto tracks = majorities(hits, found);
  std::set<std::int64_t> seen;
  Judgement judgement;
  std::map<std::int64_t, std::int64_t>& matched = judgement.track_of;
  for (const auto& [track_id, track] : tracks) {
    Verdict& verdict = judgement.tracks[track_id] = {Verdict::Kind::kUnjudged, track.particle, track.shared};
    if (track.track_hits < 3) {
      ++unjudged;
      continue;
    }
    verdict.kind = Verdict::Kind::kFake;
    if (track.is_real())
      verdict.kind = seen.insert(track.particle).second ? Verdict::Kind::kFound : Verdict::Kind::kDuplicate;
    fakes.add(verdict.kind == Verdict::Kind::kFake);
    duplicates.add(verdict.kind == Verdict::Kind::kDuplicate);
    if (matches(track)) matched.try_emplace(track.particle, track_id);
  }
  if (total_weight > 0) {
    double weight = 0;
    for (const auto& [track_id, track] : majorities(hits, without_sharing(found)))
      weight += matches(track) ? track.weight : 0;
    trackml_scores_.push_back(weight / total_weight);
  }

  for (const Particle& particle : truth.particles) {
    if (std::ssize(particles[particle.id].layers) < std::max(cuts_.min_layers, 1)) continue;
    const double pt = std::hypot(particle.momentum[0], particle.momentum[1]);
    const double eta = std::abs(std::asinh(particle.momentum[2] / pt));
    const double radius = std::hypot(particle.vertex[0], particle.vertex[1]);
    const bool is_stiff = pt >= cuts_.min_pt;
    const bool is_central = eta <= cuts_.max_eta;
    const bool is_made_there = radius >= cuts_.min_radius && radius <= cuts_.max_radius;
    const bool is_found = matched.contains(particle.id);
    if (is_central && is_made_there) by_pt.add(pt, is_found);
    if (is_stiff && is_made_there) by_eta.add(eta, is_found);
    if (is_stiff && is_central) by_radius.add(radius, is_found);
    if (!is_stiff || !is_central || !is_made_there) continue;
    efficiency.add(is_found);
    judgement.counted.push_back(&particle);
    if (!is_found) continue;
    const Majority& track = tracks.at(matched.at(particle.id));
    hit_purity = {hit_purity.part + track.shared, hit_purity.whole + track.track_hits};
    hit_efficiency = {hit_efficiency.part + track.shared, hit_efficiency.whole + particles[particle.id].count};
  }
  return judgement;
}

std::optional<double> Score::trackml_score() const {
  if (trackml_scores_.empty()) return std::nullopt;
  return std::reduce(trackml_scores_.begin(), trackml_scores_.end()) / static_cast<double>(trackml_scores_.size());
}

}  // namespace sagitta::validation
