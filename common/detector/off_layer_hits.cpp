#include "common/detector/off_layer_hits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "common/detector/field_checks.hpp"

namespace sagitta {
namespace {

char axis_of(const Layer& layer) { return layer.is_disc() ? 'z' : 'r'; }

/// Hits further from a layer are rather those of another, which the description leaves out. An endcap's discs stand
/// closer, for their distance from the collisions, than barrels and planes do.
float furthest_move(const Layer& layer) {
  constexpr float kAlways = 30;  // mm
  const float share = layer.is_disc() && !layer.is_plane() ? 0.15F : 0.35F;
  return std::max(share * std::abs(layer.position), kAlways);
}

/// The hits are taken at a fixed step in the golden ratio, which no order of the rows repeats.
HitCensus census_of(const Detector& detector, HitColumns hits, std::size_t most) {
  HitCensus census(detector.layers);
  for (std::size_t i = 0; i < std::min(most, hits.size()); ++i) {
    const double share = std::fmod(static_cast<double>(i) * std::numbers::phi, 1);
    const auto hit = hits.size() <= most ? i : static_cast<std::size_t>(share * static_cast<double>(hits.size()));
    census.add({std::hypot(hits.x[hit], hits.y[hit]), hits.z_of(hit)});
  }
  return census;
}

/// The longest run of sorted values that spans no more than `width`.
std::span<const float> densest_run(std::span<const float> values, float width) {
  std::span<const float> best;
  for (std::size_t first = 0, end = 0; end < values.size(); ++end) {
    while (values[end] - values[first] > width) ++first;
    if (end + 1 - first > best.size()) best = values.subspan(first, end + 1 - first);
  }
  return best;
}

}  // namespace

std::string name_of(const Layer& layer) { return fmt::format("layer at {} = {} mm", axis_of(layer), layer.position); }

HitCensus::HitCensus(const std::vector<Layer>& layers) : layers_(&layers), index_(layers), counts_(layers.size()) {}

int HitCensus::add(RadialPoint hit) {
  if (const int layer = index_.layer_at(hit); layer != LayerIndex::kNone) {
    ++counts_[layer].on;
    return layer;
  }
  ++hits_off_layers_;
  bool is_beyond_an_edge = false;
  for (std::size_t index = 0; index < counts_.size(); ++index) {
    const Layer& layer = (*layers_)[index];
    if (!layer.is_live()) continue;
    const float offset = std::abs(hit.across(layer) - layer.position);
    if (offset <= half_depth(layer)) {
      if (!std::exchange(is_beyond_an_edge, true)) ++counts_[index].beyond_edge;
    } else if (hit.along(layer) >= layer.low && hit.along(layer) <= layer.high && offset <= furthest_move(layer)) {
      counts_[index].beside.push_back(hit.across(layer));
    }
  }
  return LayerIndex::kNone;
}

std::optional<HitCensus::Move> HitCensus::move_of(int layer) const {
  const Layer& own = (*layers_)[layer];
  const Counts& counts = counts_[layer];
  if (counts.beside.size() <= counts.on / 2) return std::nullopt;
  std::vector<float> beside = counts.beside;
  std::ranges::sort(beside);
  const float depth = 2 * half_depth(own);
  const std::span<const float> run = densest_run(beside, depth);
  const float middle = run[run.size() / 2];
  const float distance = std::abs(middle - own.position);
  // A layer that has moved by less than its depth keeps a part of its hits. One that the description leaves out has
  // about as many hits as its neighbours.
  constexpr std::size_t kTimesMore = 6;
  if (run.size() <= (distance < depth ? counts.on / 2 : kTimesMore * counts.on)) return std::nullopt;
  // Noise between the layers is spread evenly, and a layer's hits are not.
  constexpr float kSurroundings = 5;  // depths, to either side
  const auto is_around = [&](float across) { return std::abs(across - middle) < kSurroundings * depth; };
  if (2 * std::ssize(run) < std::ranges::count_if(beside, is_around)) return std::nullopt;
  return Move{run.size(), &own, middle, distance};
}

std::string HitCensus::Move::finding() const {
  return fmt::format("the {} has few hits, and {} that are on no layer lie at {} = {:.1f} mm", name_of(*layer), hits,
                     axis_of(*layer), position);
}

std::optional<HitCensus::Move> HitCensus::moved_layer() const {
  std::optional<Move> likeliest;
  std::size_t explained = 0;
  for (int layer = 0; layer < std::ssize(counts_); ++layer) {
    const std::optional<Move> move = move_of(layer);
    if (!move) continue;
    explained += move->hits;
    if (!likeliest || move->is_likelier_than(*likeliest)) likeliest = move;
  }
  if (!likeliest || 3 * explained < hits_off_layers_) return std::nullopt;
  return likeliest;
}

std::optional<std::string> HitCensus::short_layer() const {
  std::size_t beyond_edges = 0;
  for (const Counts& counts : counts_) beyond_edges += counts.beyond_edge;
  if (2 * beyond_edges <= hits_off_layers_) return std::nullopt;
  const auto most = std::ranges::max_element(counts_, {}, &Counts::beyond_edge);
  return fmt::format("most lie beyond the edge of its {}, or of others; widen such layers",
                     name_of((*layers_)[most - counts_.begin()]));
}

std::string explain_off_layer_hits(const Detector& detector, HitColumns hits) {
  constexpr std::size_t kEnoughToTell = 10'000;
  const HitCensus census = census_of(detector, hits, kEnoughToTell);
  // With more of them off the layers, the detector or the unit is wrong and not one layer.
  if (3 * census.hits_off_layers() <= std::min(hits.size(), kEnoughToTell)) {
    if (auto cause = census.short_layer()) return *std::move(cause);
    if (const auto move = census.moved_layer()) {
      return fmt::format("{} lie at {} = {:.1f} mm, and its nearest {}; move that layer",
                         2 * move->hits > census.hits_off_layers() ? "most" : "many", axis_of(*move->layer),
                         move->position, name_of(*move->layer));
    }
  }

  float hits_radius = 0;
  for (std::size_t hit = 0; hit < hits.size(); ++hit)
    hits_radius = std::max(hits_radius, std::hypot(hits.x[hit], hits.y[hit]));
  const float detector_radius = TrackedVolume(detector).radius;
  const float ratio = detector_radius / hits_radius;
  const char* advice =
      detector.has_target ? "check --detector" : "check --detector, or make a file with 'sagitta detector infer'";
  if (ratio > 8 && ratio < 13) advice = "they seem to be in cm, and must be in mm";
  if (ratio > 800 && ratio < 1300) advice = "they seem to be in m, and must be in mm";
  return fmt::format("they reach r = {:.4g} and the detector {:.4g} mm; {}", hits_radius, detector_radius, advice);
}

bool is_another_detectors(const Detector& detector, HitColumns hits, std::size_t hits_outside) {
  constexpr std::size_t kHandful = 5;
  if (hits_outside <= kHandful || 10 * hits_outside <= hits.size()) return false;
  if (2 * hits_outside > hits.size()) return true;
  // With layers left out every event comes here, so few hits are looked at.
  constexpr std::size_t kSample = 500;
  const HitCensus census = census_of(detector, hits, kSample);
  return census.short_layer() || census.moved_layer();
}

}  // namespace sagitta
