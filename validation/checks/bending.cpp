#include "validation/checks/bending.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/detector/material.hpp"
#include "common/event/square.hpp"
#include "common/event/units.hpp"

namespace sagitta::checks {
namespace {

/// The step from one point to another, across the field.
struct Chord {
  double u, v;

  Chord(const Point& from, const Point& to, int axis)
      : u(to[(axis + 1) % 3] - from[(axis + 1) % 3]), v(to[(axis + 2) % 3] - from[(axis + 2) % 3]) {}
  [[nodiscard]] double length() const { return std::sqrt(u * u + v * v); }
};

/// Of the circle through three points.
double curvature(const Point& a, const Point& b, const Point& c, int axis) {
  const Chord first(a, b, axis), second(b, c, axis);
  return 2 * (first.u * second.v - first.v * second.u) /
         (first.length() * second.length() * Chord(a, c, axis).length());
}

/// A target's depth shows as a width to a track at an angle, and few are steeper than 1 in 3.
double width_of_origin(const Detector& detector) {
  return std::sqrt(square(detector.beam.sigma_xy) + (detector.has_target ? square(detector.beam.sigma_z / 3) : 0));
}

/// Where a prompt track began, as a hit on no layer. Nothing if the beam or the target is too wide to tell.
std::optional<Crossing> origin_of(const Detector& detector, const Crossing& first) {
  constexpr double kNarrow = 0.25;  // mm
  const BeamSpot& beam = detector.beam;
  Point at{beam.x, beam.y, beam.z};
  const auto [x, y, z] = first.heading;
  const double back =
      detector.has_target ? (first.at[2] - beam.z) / z : Chord(at, first.at, 2).length() / std::sqrt(x * x + y * y);
  if (!(back > 0 && std::isfinite(back)) || width_of_origin(detector) > kNarrow) return std::nullopt;
  if (!detector.has_target) at[2] = first.at[2] - back * z;
  return Crossing{LayerIndex::kNone, Crossing::Kind::kHit, at, first.path - back};
}

/// The variance of a hit across the track, which runs along `chord`.
double variance_across(const Detector& detector, const Crossing& crossing, const Chord& chord, int axis) {
  if (crossing.layer == LayerIndex::kNone) return square(width_of_origin(detector));
  const Layer& layer = detector.layers[crossing.layer];
  const Point& hit = crossing.at;
  if (axis != 2) return layer.is_plane() ? (axis == 1 ? layer.var_x : layer.var_y) : square(layer.sigma_rphi);
  const double sine2 = square(hit[0] * chord.v - hit[1] * chord.u) /
                       ((square(hit[0]) + square(hit[1])) * (square(chord.u) + square(chord.v)));
  return square(layer.sigma_rphi) * (1 - sine2) + square(layer.sigma_r) * sine2;
}

}  // namespace

std::optional<Bending> Bending::of(const Detector& detector, std::span<const Crossing> path, bool is_prompt, int axis) {
  std::vector<const Crossing*> hits;
  hits.reserve(path.size() + 1);
  for (const Crossing& crossing : path) {
    if (crossing.kind == Crossing::Kind::kHit) hits.push_back(&crossing);
  }
  // In a wrong dipole the finder keeps only the hits that fit, and the way from the target is what shows the rest.
  // Around a beam, where many tracks come from decays, it serves only those that are short without it.
  constexpr std::size_t kLongTrack = 7;  // hits
  const bool needs_origin = is_prompt && !hits.empty() && (detector.has_target || hits.size() < kLongTrack);
  const std::optional<Crossing> origin = needs_origin ? origin_of(detector, *hits.front()) : std::nullopt;
  if (origin) hits.insert(hits.begin(), &*origin);
  if (hits.size() < kHits) return std::nullopt;

  // The first and the last hit, and those that cut the way between them most evenly.
  const auto between = [&](std::size_t from, std::size_t to, std::size_t spare) {
    const double middle = (hits[from]->path + hits[to]->path) / 2;
    const auto off_middle = [&](const Crossing* hit) { return std::abs(hit->path - middle); };
    const auto candidates = std::span(hits).subspan(from + 1 + spare, to - from - 1 - 2 * spare);
    return static_cast<std::size_t>(&*std::ranges::min_element(candidates, {}, off_middle) - hits.data());
  };
  const std::size_t last = hits.size() - 1;
  const std::size_t middle = between(0, last, 1);
  const std::array chosen{hits[0], hits[between(0, middle, 0)], hits[middle], hits[between(middle, last, 0)],
                          hits[last]};

  Bending bending;
  bending.axis_ = axis;
  bending.uses_origin_ = origin.has_value();
  auto& at = bending.hits_;
  for (int hit = 0; hit < kHits; ++hit) {
    at[hit] = chosen[hit]->at;
    bending.layers_ = bending.layers_ << 8 | static_cast<std::uint8_t>(chosen[hit]->layer);
    if (hit == 0) continue;
    constexpr double kShortest = 1;  // mm
    bending.chords_[hit - 1] = Chord(at[hit - 1], at[hit], axis).length();
    if (bending.chords_[hit - 1] < kShortest) return std::nullopt;
  }
  bending.curvatures_ = {curvature(at[0], at[1], at[2], axis), curvature(at[2], at[3], at[4], axis),
                         curvature(at[0], at[2], at[4], axis)};
  bending.add_errors(detector, path, chosen);
  return bending;
}

/// A half's curvature is twice the angle between its chords over their sum. A kink adds to that angle in full at the
/// half's middle hit, and less and less towards its ends.
void Bending::add_errors(const Detector& detector, std::span<const Crossing> path,
                         const std::array<const Crossing*, kHits>& chosen) {
  const std::array<double, kHits> per_kink{0, -2 / (chords_[0] + chords_[1]), 0, 2 / (chords_[2] + chords_[3]), 0};
  double hit_variance = 0;
  for (int hit = 0; hit < kHits; ++hit) {
    double per_shift = 0;
    if (hit > 0) per_shift += (per_kink[hit - 1] - per_kink[hit]) / chords_[hit - 1];
    if (hit < kHits - 1) per_shift += (per_kink[hit + 1] - per_kink[hit]) / chords_[hit];
    const Chord heading(hits_[std::max(hit - 1, 0)], hits_[std::min(hit + 1, kHits - 1)], axis_);
    shift_variance_ += square(per_shift);
    hit_variance += square(per_shift) * variance_across(detector, *chosen[hit], heading, axis_);
  }
  curvatures_.hit_error = std::sqrt(hit_variance);
  int chord = 0;
  for (const Crossing& crossing : path) {
    if (crossing.path <= chosen.front()->path || crossing.path >= chosen.back()->path) continue;
    while (crossing.path > chosen[chord + 1]->path) ++chord;
    const double share = (crossing.path - chosen[chord]->path) / (chosen[chord + 1]->path - chosen[chord]->path);
    const auto material = static_cast<float>(detector.layers[crossing.layer].material * crossing.secant);
    scattering_variance_ += square(std::lerp(per_kink[chord], per_kink[chord + 1], share)) * scattering_power(material);
    // Energy that is lost at the middle hit parts the halves in full, and at either end not at all.
    constexpr std::array<double, kHits> kPerLoss{0, 0.5, 1, 0.5, 0};
    material_ += std::lerp(kPerLoss[chord], kPerLoss[chord + 1], share) * material;
  }
}

/// The curvature across the field is kCurvaturePerTesla q/p times this: (B_axis - B_ahead tan(dip)) / cos(dip).
double Bending::bending_field(const Field& field, int chord, bool is_first_of_half) const {
  const Point& from = hits_[chord];
  const Point& to = hits_[chord + 1];
  // Gauss's two points and weights for an integral along the chord whose weight rises evenly to the middle hit.
  constexpr std::array<std::pair<double, double>, 2> kNodes{{{0.35505, 0.36392}, {0.84495, 0.63608}}};
  Point value{};
  for (const auto& [node, weight] : kNodes) {
    const double share = is_first_of_half ? node : 1 - node;
    Triple at{};
    for (int axis = 0; axis < 3; ++axis) at[axis] = static_cast<float>(from[axis] + share * (to[axis] - from[axis]));
    const Triple there = field.at(at);
    for (int axis = 0; axis < 3; ++axis) value[axis] += weight * there[axis];
  }
  const Chord step(from, to, axis_);
  const double length = chords_[chord];
  const double arc = length * (1 + square(curvatures_.whole * length) / 24);
  const double slope = (to[axis_] - from[axis_]) / arc;
  const double ahead = (value[(axis_ + 1) % 3] * step.u + value[(axis_ + 2) % 3] * step.v) / length;
  return (value[axis_] - ahead * slope) * std::sqrt(1 + slope * slope);
}

std::optional<Bending::Change> Bending::change_in(const Field& field) const {
  const auto mean_field = [&](int chord) {
    return (chords_[chord] * bending_field(field, chord, true) +
            chords_[chord + 1] * bending_field(field, chord + 1, false)) /
           (chords_[chord] + chords_[chord + 1]);
  };
  const double inner_field = mean_field(0);
  const double outer_field = mean_field(2);
  const double inner = curvatures_.inner / inner_field;
  const double outer = curvatures_.outer / outer_field;
  const double mean = (inner + outer) / 2;
  if (!std::isnormal(mean)) return std::nullopt;

  const double momentum = kCurvaturePerTesla / std::abs(mean);
  const double across = chords_[0] + chords_[1] + chords_[2] + chords_[3];
  const double secant = std::sqrt(1 + square((hits_.back()[axis_] - hits_.front()[axis_]) / across));
  const double per_curvature = std::sqrt((1 / square(inner_field) + 1 / square(outer_field)) / 2) / std::abs(mean);
  return Change{.momentum = momentum,
                .value = (outer - inner) / mean,
                .hit_error = curvatures_.hit_error * per_curvature,
                .shift_error = std::sqrt(shift_variance_) * per_curvature,
                .scattering = std::sqrt(scattering_variance_) * secant / momentum * per_curvature,
                .material = material_,
                .expected = 2 * (outer_field - inner_field) / (outer_field + inner_field)};
}

/// The fourth divided difference of the hits' offsets, over what it would be for offsets of 1 mm at random.
double Bending::zigzag() const {
  std::array<double, kHits> along{};
  std::partial_sum(chords_.begin(), chords_.end(), along.begin() + 1);
  const double middle = curvature(hits_[1], hits_[2], hits_[3], axis_);
  const double difference =
      ((curvatures_.outer - middle) / (along[4] - along[1]) - (middle - curvatures_.inner) / along[3]) / (2 * along[4]);
  double variance = 0;
  for (int hit = 0; hit < kHits; ++hit) {
    double product = 1;
    for (int other = 0; other < kHits; ++other) product *= other == hit ? 1 : along[hit] - along[other];
    variance += 1 / square(product);
  }
  return std::abs(difference) / std::sqrt(variance);
}

double Bending::eta() const {
  return std::asinh((hits_.back()[2] - hits_.front()[2]) / Chord(hits_.front(), hits_.back(), 2).length());
}

double Bending::azimuth() const {
  const Chord chord(hits_.front(), hits_.back(), 2);
  return std::atan2(chord.v, chord.u);
}

}  // namespace sagitta::checks
