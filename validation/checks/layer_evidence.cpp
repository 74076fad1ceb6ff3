#include "validation/checks/layer_evidence.hpp"

#include <fmt/core.h>

#include <cmath>

#include "common/event/square.hpp"

namespace sagitta::checks {
namespace {

constexpr double kSlight = 0.25;  // mm; surveys place sensors better than this
/// When the other layers lose up to this share of their hits, their misalignment may put a hit this far off its track.
struct Grade {
  double lost;
  double distance;  ///< mm
};
constexpr std::array<Grade, 3> kGrades{{{0.06, kSlight}, {0.15, 0.75}, {INFINITY, 2}}};

constexpr const char* kMoveIt = "Move that layer in the detector file";
constexpr float kMicrons = 1000;  // in a mm

}  // namespace

double LayerEvidence::Counts::mean_offset() const {
  return static_cast<double>(offsets) / kMicrons / static_cast<double>(hits);
}

LayerEvidence::LayerEvidence(const Detector& detector)
    : detector_(&detector), census_(detector.layers), counts_(detector.layers.size()) {}

void LayerEvidence::add(HitColumns hits, const Reconstruction& found, std::span<const Crossing> crossings) {
  std::vector<int> layer_of(hits.size());
  for (std::size_t hit = 0; hit < hits.size(); ++hit) {
    const float r = std::sqrt(hits.x[hit] * hits.x[hit] + hits.y[hit] * hits.y[hit]);
    const RadialPoint point{r, detector_->measured_z(hits.z_of(hit))};
    layer_of[hit] = census_.add(point);
    if (layer_of[hit] == LayerIndex::kNone) continue;
    const Layer& layer = detector_->layers[layer_of[hit]];
    ++counts_[layer_of[hit]].hits;
    counts_[layer_of[hit]].offsets += static_cast<std::int64_t>(kMicrons * (point.across(layer) - layer.position));
  }
  std::vector<Proportion> holes(counts_.size());
  for (const Crossing& crossing : crossings) holes[crossing.layer].add(crossing.kind == Crossing::Kind::kHole);

  constexpr int kOnTrack = LayerIndex::kNone - 1;
  for (const std::int32_t hit : found.track_hits) layer_of[hit] = kOnTrack;
  for (int layer = 0; layer < std::ssize(counts_); ++layer) {
    counts_[layer].holes += holes[layer];
    // The search is slow, so it is made only where most hits are missing, and for no more holes than a verdict needs.
    if (!detector_->layers[layer].is_live() || 2 * holes[layer].holds <= holes[layer].cases) continue;
    constexpr int kEnoughHoles = 60;
    std::vector<int> free_hits;
    for (int hit = 0; hit < std::ssize(layer_of); ++hit) {
      if (layer_of[hit] == layer || layer_of[hit] == LayerIndex::kNone) free_hits.push_back(hit);
    }
    const int step = holes[layer].holds / kEnoughHoles + 1;
    int seen = 0;
    for (const Crossing& crossing : crossings) {
      if (crossing.layer == layer && crossing.kind == Crossing::Kind::kHole && seen++ % step == 0)
        add_hole(crossing, hits, free_hits);
    }
  }
}

void LayerEvidence::add_hole(const Crossing& hole, HitColumns hits, std::vector<int>& free_hits) {
  // Within the layer's thickness a hit may lie anywhere along the track.
  const double reach = detector_->layers[hole.layer].thickness / 2 * hole.secant;
  const auto distance2 = [&](int hit) {
    Point offset{hits.x[hit] - hole.at[0], hits.y[hit] - hole.at[1],
                 detector_->measured_z(hits.z_of(hit) - hole.at[2])};
    const double ahead = offset[0] * hole.heading[0] + offset[1] * hole.heading[1] + offset[2] * hole.heading[2];
    for (int axis = 0; axis < 3; ++axis) offset[axis] -= std::clamp(ahead, -reach, reach) * hole.heading[axis];
    return square(offset[0]) + square(offset[1]) + square(offset[2]);
  };
  const auto nearest = std::ranges::min_element(free_hits, {}, distance2);
  const double distance = nearest != free_hits.end() ? std::sqrt(distance2(*nearest)) : INFINITY;
  constexpr double kNearby = 10;        // mm of a shift, and
  constexpr double kNearbyTurn = 0.05;  // radians of a turn about the axis
  const bool is_near = distance < kNearby + kNearbyTurn * std::hypot(hole.at[0], hole.at[1]);
  if (is_near) free_hits.erase(nearest);
  // Past the end of a track the misalignment of its other layers is magnified.
  const double misaligned = std::min(kSlight * hole.leverage, kGrades[1].distance);
  Counts& counts = counts_[hole.layer];
  counts.near_hit.add(is_near);
  for (std::size_t grade = 0; grade < kGrades.size(); ++grade)
    counts.off_hit[grade].add(is_near && distance > std::max(kGrades[grade].distance, misaligned));
}

bool LayerEvidence::lacks_hits(int layer, double most_kept) const {
  const float efficiency = detector_->layers[layer].efficiency;
  return efficiency > 0 && counts_[layer].holes.exceeds(1 - most_kept * efficiency);
}

std::optional<Contradiction> LayerEvidence::layer_beside_its_hits() const {
  constexpr std::size_t kFewestHits = 12;
  if (census_.hits_off_layers() < kFewestHits) return std::nullopt;
  std::optional<HitCensus::Move> likeliest;
  for (int layer = 0; layer < std::ssize(counts_); ++layer) {
    // A layer that few tracks reach has few hits too, and may stand beside one that the description leaves out.
    constexpr int kFewestHoles = 6;
    const Proportion& holes = counts_[layer].holes;
    if (holes.holds < kFewestHoles || 3 * holes.holds < holes.cases) continue;
    const std::optional<HitCensus::Move> move = census_.move_of(layer);
    if (move && move->hits >= kFewestHits && (!likeliest || move->is_likelier_than(*likeliest))) likeliest = move;
  }
  if (!likeliest) return std::nullopt;
  return Contradiction{Contradiction::Kind::kLayer, likeliest->finding(), kMoveIt};
}

/// The finder moves the hits of a layer without thickness onto its surface, so there a fraction of a mm matters.
std::optional<Contradiction> LayerEvidence::layer_off_its_hits(double share_of_hits_on_tracks) const {
  constexpr std::int64_t kFewestHits = 20;
  constexpr double kSigmas = 5;
  constexpr double kMostKept = 0.8;  // of its hits
  int worst = LayerIndex::kNone;
  double worst_offset = kSlight;
  double sum_of_squares = 0;
  int measured = 0;
  for (int index = 0; index < std::ssize(counts_); ++index) {
    const Layer& layer = detector_->layers[index];
    const Counts& counts = counts_[index];
    if (layer.thickness > 0 || counts.hits < kFewestHits) continue;
    const double offset = std::abs(counts.mean_offset());
    const double error =
        (layer.is_disc() ? layer.sigma_z : layer.sigma_r) / std::sqrt(static_cast<double>(counts.hits));
    sum_of_squares += square(offset);
    ++measured;
    // Where tracks need every layer, those that lack its hit are not found at all.
    constexpr double kFewOnTracks = 0.5;
    constexpr double kManyResolutions = 20;
    const bool costs_tracks = share_of_hits_on_tracks < kFewOnTracks &&
                              offset > std::max(2 * kSlight, kManyResolutions * layer.sigma_along());
    if (offset > worst_offset && offset > kSigmas * error && (costs_tracks || lacks_hits(index, kMostKept)))
      worst = index, worst_offset = offset;
  }
  // Where the others are off too, it is a misalignment of them all.
  if (worst == LayerIndex::kNone ||
      square(worst_offset) * (measured - 1) < square(kSigmas) * (sum_of_squares - square(worst_offset)))
    return std::nullopt;
  const Layer& layer = detector_->layers[worst];
  const Counts& counts = counts_[worst];
  return Contradiction{Contradiction::Kind::kLayer,
                       fmt::format("the hits of the {} lie at {:.2f} mm, and tracks are lost or pass them by",
                                   name_of(layer), layer.position + counts.mean_offset()),
                       kMoveIt};
}

std::optional<Contradiction> LayerEvidence::layer_off_the_tracks() const {
  constexpr double kMostKept = 0.35;   // of its hits; half of a layer's modules may be dead
  constexpr double kMostNearby = 0.5;  // of its holes; a dead layer has no hit near most of them
  const auto is_off = [&](int layer) {
    return lacks_hits(layer, kMostKept) && counts_[layer].off_hit.front().exceeds(kMostNearby);
  };
  std::vector<int> off;
  double crossings_of_others = 0;
  double lost_by_others = 0;
  for (int layer = 0; layer < std::ssize(counts_); ++layer) {
    const Counts& counts = counts_[layer];
    if (is_off(layer)) {
      off.push_back(layer);
    } else if (detector_->layers[layer].is_live()) {
      const bool is_dead = lacks_hits(layer, kMostKept) && counts.near_hit.value() < kMostNearby;
      crossings_of_others += counts.holes.cases;
      lost_by_others +=
          std::max(counts.holes.holds - (1.0 - detector_->layers[layer].efficiency) * counts.holes.cases, 0.0) *
          (is_dead ? 0 : 1);
    }
  }
  // Where all layers lose hits they are all a little misaligned, and only one that is far off is misplaced.
  constexpr std::size_t kFewLayers = 2;
  std::size_t grade = 0;
  while (grade + 1 < kGrades.size() &&
         (off.size() > kFewLayers || lost_by_others > kGrades[grade].lost * crossings_of_others))
    ++grade;
  std::erase_if(off, [&](int layer) { return !counts_[layer].off_hit[grade].exceeds(kMostNearby); });
  if (off.empty()) return std::nullopt;

  const int worst = std::ranges::max(off, {}, [&](int layer) { return counts_[layer].holes.holds; });
  const Proportion& holes = counts_[worst].holes;
  const std::string others =
      off.size() > 1 ? fmt::format(". It is one of {} such layers, so the field may be wrong instead", off.size()) : "";
  return Contradiction{
      Contradiction::Kind::kLayer,
      fmt::format(
          "the {} seems misplaced: {} of the {} tracks that cross it take no hit there, though hits lie near them{}",
          name_of(detector_->layers[worst]), holes.holds, holes.cases, others),
      "Correct the place of that layer or of its hits, or give it efficiency = 0 in the detector file"};
}

}  // namespace sagitta::checks
