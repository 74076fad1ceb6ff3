#include "calibration/infer_layers.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <functional>

#include <set>

#include "calibration/infer_outlines.hpp"
#include "common/event/units.hpp"

namespace sagitta::calibration {
namespace {

struct Spot {
  float r, z, phi;
};

using Coordinate = float Spot::*;

/// Spots that are sorted by one coordinate and have no wide gap in it.
struct Cluster {
  std::vector<Spot> spots;
  float low, high;

  [[nodiscard]] float middle() const { return (low + high) / 2; }
  [[nodiscard]] float width() const { return high - low; }
};

constexpr std::size_t kFewestHits = 8;

/// A layer is thinner than this share of its radius, and a ring of discs is wider.
constexpr float kThin = 0.12F;

std::vector<Cluster> clusters(std::vector<Spot> spots, Coordinate along,
                              const std::function<float(float)>& widest_gap) {
  std::ranges::sort(spots, {}, along);
  std::vector<Cluster> found;
  for (const Spot& spot : spots) {
    if (found.empty() || spot.*along - found.back().high > widest_gap(spot.*along))
      found.push_back({{}, spot.*along, 0});
    found.back().spots.push_back(spot);
    found.back().high = spot.*along;
  }
  std::erase_if(found, [](const Cluster& cluster) { return cluster.spots.size() < kFewestHits; });
  return found;
}

Layer first_guess(Layer::Shape shape, const Cluster& across, float low, float high) {
  const float radius = shape == Layer::Shape::kDisc ? (low + high) / 2 : across.middle();
  Layer layer{shape, across.middle(), low,  std::max(high, low + 2), across.width(), 0.0012F * radius, 0,
              0,     0.02F,           0.97F};
  (layer.is_disc() ? layer.sigma_r : layer.sigma_z) = 0.008F * radius;
  return layer;
}

/// Half-planes that interleave in z are layers of their own, unlike staggered modules that go all round the beam.
std::vector<Cluster> split_into_sides(const Cluster& disc) {
  constexpr float kGap = 0.5F;  // mm
  std::vector<Cluster> sides;
  std::complex<float> last_facing;
  for (const Cluster& part : clusters(disc.spots, &Spot::z, [](float) { return kGap; })) {
    std::complex<float> facing;
    for (const Spot& spot : part.spots) facing += std::polar(1 / static_cast<float>(part.spots.size()), spot.phi);
    if (std::abs(facing) < kLopsided) return {disc};
    if (sides.empty() || std::abs(std::arg(facing / last_facing)) > 2 * kPi / 3) sides.push_back({{}, part.low, 0});
    sides.back().spots.insert(sides.back().spots.end(), part.spots.begin(), part.spots.end());
    sides.back().high = part.high;
    last_facing = facing;
  }
  // Of a staggered disc with few hits, some part may be lopsided by chance and the rest too small to count.
  const auto is_convincing = [](const Cluster& side) { return side.spots.size() >= kEnoughToTell; };
  return sides.size() > 1 && std::ranges::all_of(sides, is_convincing) ? sides : std::vector{disc};
}

bool is_too_deep(const Cluster& disc, float radius) { return disc.width() > kThin * radius + 10; }

std::vector<Cluster> along_z(const Cluster& ring) {
  return clusters(ring.spots, &Spot::z, [&](float) { return std::max(8.0F, 0.03F * ring.high); });
}

/// Rings of inclined modules stand at their own z at each radius, and lie closer together than other rings.
void add_inclined_rings(const Cluster& rings, std::vector<Layer>& discs) {
  constexpr float kGap = 5;  // mm
  const auto along_r = [](const Cluster& part) { return clusters(part.spots, &Spot::r, [](float) { return kGap; }); };
  for (const Cluster& row : along_r(rings)) {
    for (const Cluster& ring : along_z(row)) {
      if (!is_too_deep(ring, row.high)) discs.push_back(first_guess(Layer::Shape::kDisc, ring, row.low, row.high));
    }
  }
}

/// Endcaps come as rings of sensors of one kind, each ring a row of discs along z.
std::vector<Layer> find_discs(std::vector<Spot> spots) {
  auto rings = clusters(std::move(spots), &Spot::r, [](float r) { return std::max(30.0F, 0.05F * r); });
  std::vector<Layer> discs;
  for (std::size_t first = 0, end = 0; first < rings.size(); first = end) {
    // Thin rings side by side are the middles of long strips.
    const auto is_thin = [&](std::size_t index) {
      return index < rings.size() && rings[index].width() < 0.02F * rings[index].high;
    };
    Cluster ring = rings[first];
    for (end = first + 1; is_thin(first) && is_thin(end); ++end) {
      ring.spots.insert(ring.spots.end(), rings[end].spots.begin(), rings[end].spots.end());
      ring.high = rings[end].high;
    }
    const float strip = end - first > 1 ? ring.width() / static_cast<float>(end - first - 1) : 0;
    std::vector<Cluster> row;
    for (const Cluster& disc : along_z(ring)) std::ranges::move(split_into_sides(disc), std::back_inserter(row));
    if (std::ranges::any_of(row, [&](const Cluster& disc) { return is_too_deep(disc, ring.high); })) {
      add_inclined_rings(ring, discs);
      continue;
    }
    for (const Cluster& disc : row) {
      Layer& layer =
          discs.emplace_back(first_guess(Layer::Shape::kDisc, disc, ring.low - strip / 2, ring.high + strip / 2));
      layer.sigma_r = std::max(layer.sigma_r, strip / std::sqrt(12.0F));
    }
  }
  return discs;
}

/// Staggered modules give a flat or lumpy spread of radii. A Gaussian one is the error of hits on a single cylinder.
void recognise_ideal(Layer& layer, const std::vector<Spot>& spots) {
  const auto moment = [&](double about, int power) {
    double sum = 0;
    for (const Spot& spot : spots) sum += std::pow(spot.r - about, power);
    return sum / static_cast<double>(spots.size());
  };
  const double mean = moment(0, 1);
  const double variance = moment(mean, 2);
  const bool is_gaussian = std::abs(moment(mean, 3)) < 0.3 * std::pow(variance, 1.5) &&
                           std::abs(moment(mean, 4) / (variance * variance) - 3) < 0.6;
  if (!is_gaussian && variance > 1e-4) return;
  layer.position = static_cast<float>(mean);
  layer.thickness = 0;
  layer.sigma_r = static_cast<float>(std::sqrt(variance));
  if (is_gaussian) layer.sigma_rphi = std::max(layer.sigma_r, 0.01F);
}

/// Where all the layers are planes, a few of their hits may happen to make a thin ring.
bool lies_on_planes(const Cluster& band) {
  constexpr std::size_t kMostPlanes = 3;
  std::set<long> places;
  for (const Spot& spot : band.spots) places.insert(std::lround(spot.z));
  return places.size() <= kMostPlanes;
}

/// The radii of the barrels, from the hits nearest to z = 0, where there are no discs.
std::vector<Cluster> barrel_bands(std::vector<Spot> spots) {
  std::ranges::sort(spots, {}, [](const Spot& spot) { return std::abs(spot.z); });
  const float reach = std::max(std::abs(spots[spots.size() / 5].z), std::abs(spots.back().z) / 12);
  std::erase_if(spots, [&](const Spot& spot) { return std::abs(spot.z) > reach; });
  auto bands = clusters(std::move(spots), &Spot::r, [](float r) { return std::max(4.0F, 0.015F * r); });
  std::erase_if(bands, [](const Cluster& band) { return band.width() > kThin * band.high + 1 || band.low < 1; });
  for (Cluster& band : bands) {
    band.low -= 1 + band.width() / 4;
    band.high += 1 + band.width() / 4;
  }
  return bands;
}

/// Moves a barrel's hits out of `spots`. It ends before the first disc that reaches to about its radius.
Layer take_barrel(const Cluster& band, const std::vector<Layer>& discs, std::vector<Spot>& spots) {
  float from = -INFINITY;
  float to = INFINITY;
  for (const Layer& disc : discs) {
    if (band.high < 0.8F * disc.low || band.low > 1.1F * disc.high) continue;
    const float clearance = disc.thickness + 0.05F * disc.high;
    if (disc.position > 0) to = std::min(to, disc.position - clearance);
    if (disc.position < 0) from = std::max(from, disc.position + clearance);
  }
  const auto own = std::ranges::partition(
      spots, [&](const Spot& spot) { return spot.r < band.low || spot.r > band.high || spot.z < from || spot.z > to; });
  Cluster barrel{own.empty() ? band.spots : std::vector(own.begin(), own.end()), 0, 0};
  spots.erase(own.begin(), own.end());
  barrel.low = std::ranges::min(barrel.spots, {}, &Spot::r).r;
  barrel.high = std::ranges::max(barrel.spots, {}, &Spot::r).r;
  std::ranges::sort(barrel.spots, {}, &Spot::z);
  const float low = barrel.spots.front().z;
  const float high = barrel.spots.back().z;
  // Where the hits thin out and no disc follows, it is the tracks that end and not the layer.
  const auto unseen = [&](float limit, float tail) {
    return std::max(0.01F * (high - low), std::isinf(limit) ? 2 * tail : 0);
  };
  const std::size_t few = barrel.spots.size() / 100;
  Layer layer = first_guess(Layer::Shape::kBarrel, barrel, low - unseen(from, barrel.spots[few].z - low),
                            high + unseen(to, high - barrel.spots[barrel.spots.size() - 1 - few].z));
  recognise_ideal(layer, barrel.spots);
  return layer;
}

}  // namespace

Detector infer_layers(std::span<const Hits> events) {
  std::vector<Spot> spots;
  for (const Hits& hits : events) {
    for (std::size_t hit = 0; hit < hits.size(); ++hit)
      spots.push_back({std::hypot(hits.x[hit], hits.y[hit]), hits.z[hit], std::atan2(hits.y[hit], hits.x[hit])});
  }
  Detector detector{.name = "inferred"};
  detector.measures_z = std::ranges::any_of(spots, [](const Spot& spot) { return spot.z != 0; });
  if (!spots.empty()) {
    auto bands = barrel_bands(spots);
    if (detector.measures_z) std::erase_if(bands, lies_on_planes);
    std::vector<Spot> between = spots;
    std::erase_if(between, [&](const Spot& spot) {
      return std::ranges::any_of(bands, [&](const Cluster& band) { return spot.r >= band.low && spot.r <= band.high; });
    });
    const auto rough_discs = detector.measures_z ? find_discs(std::move(between)) : std::vector<Layer>{};
    for (const Cluster& band : bands) detector.layers.push_back(take_barrel(band, rough_discs, spots));
    std::vector<Layer> discs = detector.measures_z ? find_discs(std::move(spots)) : std::vector<Layer>{};
    if (bands.empty()) outline_discs(discs, events);
    std::ranges::copy(discs, std::back_inserter(detector.layers));
  }
  return detector;
}

}  // namespace sagitta::calibration
