// Hits give curvatures and not momenta, so a field shows in three ways. Its shape: the curvature changes along a track
// as the field does. Its presence: the halves of a track share a curvature. Its strength: scattering parts the halves
// by a share that is inverse to the field, whatever the momentum. Misalignment, tails and the kind of particle blur
// all three, so each limit lies where only a gross error reaches it.
#include "validation/checks/field_evidence.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "common/detector/material.hpp"
#include "common/event/square.hpp"
#include "common/event/units.hpp"

namespace sagitta::checks {
namespace {

/// Hits do not tell particles apart, and the proton is the slowest that is common.
double least_beta2(const Bending::Change& change) { return 1 / (1 + square(kProtonMass / change.momentum)); }

/// The change that is left once ionisation has explained what it can.
double unexplained(const Bending::Change& change) {
  const double most_loss =
      ionisation_loss(static_cast<float>(change.material)) / change.momentum / std::pow(least_beta2(change), 1.5);
  return change.value - std::clamp(change.value, 0.0, most_loss);
}

double error_of(const Bending::Change& change) {
  return std::sqrt(square(change.hit_error) + square(change.scattering) / least_beta2(change));
}

/// Gaussian errors put one track in 80 beyond it.
constexpr double kOutlierSigmas = 2.5;

std::string shape_advice(const Detector& detector, bool bend_less) {
  if (detector.has_target) return "Give the dipole's map with --field, or correct the detector file's [field]";
  if (!bend_less && !detector.field.is_uniform())
    return fmt::format("If the field is uniform, give --field {:.3g}; else give its map", detector.field.at({}).back());
  return "Give the field's map with --field, or a coil in the detector file's [field], which 'sagitta detector infer' "
         "measures";
}

}  // namespace

Contradiction field_given_as_zero(std::size_t arcs) {
  return {Contradiction::Kind::kFieldStrength,
          fmt::format("the field is given as 0, but {} tracks are arcs of circles", arcs),
          "Give the field with --field, or in the detector file's [field]"};
}

void FieldEvidence::add(std::span<const Crossing> path, bool is_prompt, bool may_be_chance) {
  const Field& field = detector_->field;
  if (field.is_zero()) {
    if (!may_be_chance) add_without_field(path, is_prompt);
    return;
  }
  const auto change_of = [&](const Bending& bending) {
    constexpr double kMostUneven = 1.2;  // a factor of four, beyond which the weaker half shows little but its errors
    const std::optional<Bending::Change> change = bending.change_in(field);
    return change && std::abs(change->expected) < kMostUneven ? change : std::nullopt;
  };
  std::optional<Bending> bending = Bending::of(*detector_, path, is_prompt, field.main_axis());
  if (!bending) return;
  std::optional<Bending::Change> change = change_of(*bending);
  if (change) add_to_shape(*bending, *change);
  if (may_be_chance) return;
  // A track from a decay misses the beam or the target, which would pass for scattering.
  if (bending->uses_origin()) {
    bending = Bending::of(*detector_, path, false, field.main_axis());
    if (!bending) return;
    change = change_of(*bending);
  }
  if (change) add_to_strength(*bending, *change);
}

std::optional<Contradiction> FieldEvidence::contradiction(double share_of_hits_on_tracks) const {
  if (detector_->field.is_zero()) return missing_field(share_of_hits_on_tracks);
  if (auto cause = wrong_shape()) return cause;
  return wrong_strength();
}

void FieldEvidence::add_without_field(std::span<const Crossing> path, bool is_prompt) {
  for (int axis = 0; axis < 3; ++axis) {
    if (detector_->has_target == (axis == 2)) continue;
    const std::optional<Bending> bending = Bending::of(*detector_, path, is_prompt, axis);
    if (!bending) continue;
    const auto [inner, outer, whole, error] = bending->curvatures();
    constexpr double kClearly = 3;  // errors; chance tracks and straight ones stay below it
    if (std::abs(whole) < kClearly * error) continue;
    constexpr double kAlike = 0.4;  // of the curvature; scattering alone makes one track in eight so
    const bool is_circular = std::max(std::abs(inner - whole), std::abs(outer - whole)) < kAlike * std::abs(whole);
    arcs_[axis].circular.add(is_circular);
    if (is_circular) arcs_[axis].clockwise.add(whole < 0);
  }
}

std::optional<Contradiction> FieldEvidence::missing_field(double share_of_hits_on_tracks) const {
  for (const auto& [circular, clockwise] : arcs_) {
    // Misaligned planes may happen to lie on an arc, which is then the same for all tracks.
    constexpr double kFewerWay = 0.1;
    const bool go_both_ways = clockwise.value() > kFewerWay && clockwise.value() < 1 - kFewerWay;
    constexpr double kMostCircular = 0.45;
    // If few hits are on tracks, only the stiffest have passed for straight, and their arcs are harder to see.
    constexpr double kMostCircularOfStiff = 0.25;
    constexpr double kFewOnTracks = 0.25;
    const bool only_stiff_are_found =
        share_of_hits_on_tracks < kFewOnTracks && go_both_ways && circular.exceeds(kMostCircularOfStiff);
    if (only_stiff_are_found || (circular.exceeds(kMostCircular) && (go_both_ways || !detector_->has_target))) {
      return field_given_as_zero(circular.holds);
    }
  }
  return std::nullopt;
}

void FieldEvidence::Changes::add(const Bending::Change& change, double tolerance) {
  // Half of the electrons radiate less than this share of their energy for each radiation length, up to 0.4 of one.
  constexpr double kMedianRadiation = 0.35;
  const double left = unexplained(change);
  less.add(left < -tolerance);
  more.add(left > tolerance);
  more_than_electrons.add(left > tolerance + kMedianRadiation * change.material);
}

FieldEvidence::Changes& FieldEvidence::Changes::operator+=(const Changes& other) {
  less += other.less, more += other.more, more_than_electrons += other.more_than_electrons;
  return *this;
}

FieldEvidence::Band& FieldEvidence::Band::operator+=(const Band& other) {
  tracks += other.tracks;
  plain += other.plain, lenient += other.lenient;
  by_charge[0] += other.by_charge[0], by_charge[1] += other.by_charge[1];
  return *this;
}

void FieldEvidence::add_to_shape(const Bending& bending, Bending::Change change) {
  // Halves that differ threefold are rather those of a track from a decay, which does not start where it is taken to.
  constexpr double kOfDecay = 1;
  if (bending.uses_origin() && std::abs(change.value) > kOfDecay) change.value = 0;

  // A change of this size along the track moves its momentum by about the resolution of a silicon tracker.
  constexpr double kHarmless = 0.025;
  constexpr double kWorstError = 0.15;
  const double error = error_of(change);
  if (error > kWorstError) return;
  const double eta = bending.eta();
  Band& band = bands_[eta > 0 ? 1 : 0][std::min(static_cast<int>(std::abs(eta) / kBandWidth), kBands - 1)];
  ++band.tracks;
  // Half an error leaves under a third of the tracks to either side by chance.
  const double least_tolerance = std::max(kHarmless, error / 2);

  // In mm. A misalignment of the first size must give no verdict. Stiff tracks are allowed all of it; on the others it
  // acts with the sign of their charge, and only the second is left on average.
  constexpr double kMisalignment = 0.1;
  constexpr double kMeanMisalignment = 0.03;
  constexpr double kSureOfCharge = 0.4;  // of the curvature, that misalignment may add
  if (kMisalignment * change.shift_error < kSureOfCharge)
    band.by_charge[bending.curvatures().whole > 0 ? 1 : 0].add(change, least_tolerance);
  const bool is_stiff = square(error) + square(kMisalignment * change.shift_error) > square(kWorstError);
  // Stiff tracks mostly dilute the evidence, but in a dipole that is far off the finder returns no others.
  if (is_stiff && !detector_->has_target) return;
  const double shift = (is_stiff ? kMisalignment : kMeanMisalignment) * change.shift_error;

  // A real coil is a little off centre, so at one end alone its fall-off may be off by this share.
  constexpr double kOffCentre = 0.5;
  const double tolerance = std::max(kHarmless + shift, least_tolerance);
  band.plain.add(change, tolerance);
  band.lenient.add(change, tolerance + (detector_->has_target ? 0 : kOffCentre * std::abs(change.expected)));
  constexpr double kCentral = 0.75;  // |eta|, within which any coil's field is even
  if (std::abs(eta) < kCentral) radiating_.add(unexplained(change) > kOutlierSigmas * error + shift);
}

std::optional<Contradiction> FieldEvidence::wrong_shape() const {
  // Of electrons in any material that matters, more than a tenth radiate visibly.
  constexpr int kEnoughCentral = 60;
  constexpr double kFewRadiating = 0.03;
  const bool may_radiate = radiating_.cases < kEnoughCentral || radiating_.value() > kFewRadiating;

  struct Finding {
    Proportion share;
    bool is_less;
    int first, last;
    const char* name;
  };
  std::optional<Finding> worst;
  // Each of the parts must show it.
  const auto consider = [&](std::initializer_list<Changes> parts, int first, int last, const char* name) {
    constexpr double kMostChanged = 0.62;  // twice what the right field gives
    const auto excess = [](const Proportion& share) { return share.holds - kMostChanged * share.cases; };
    for (const bool is_less : {true, false}) {
      Proportion share;
      bool is_in_all = true;
      for (const Changes& part : parts) {
        share += part.share(is_less, may_radiate);
        is_in_all = is_in_all && part.share(is_less, may_radiate).exceeds(kMostChanged);
      }
      if (is_in_all && (!worst || excess(share) > excess(worst->share))) worst = {share, is_less, first, last, name};
    }
  };
  const auto is_empty = [&](int band) { return bands_[0][band].tracks + bands_[1][band].tracks == 0; };
  for (int first = 0; first < kBands; ++first) {
    if (is_empty(first)) continue;
    std::array<Band, 2> sides;
    for (int last = first; last < kBands; ++last) {
      if (is_empty(last)) continue;
      const Band& backward = sides[0] += bands_[0][last];
      const Band& forward = sides[1] += bands_[1][last];
      Band both = backward;
      both += forward;
      if (3 * std::min(backward.tracks, forward.tracks) >= both.tracks) {
        consider({both.plain}, first, last, "|eta|");
        consider({both.by_charge[0], both.by_charge[1]}, first, last, "|eta|");
      }
      consider({backward.lenient}, first, last, "-eta");
      consider({forward.lenient}, first, last, "eta");
    }
  }
  if (!worst) return std::nullopt;
  return Contradiction{
      Contradiction::Kind::kFieldShape,
      fmt::format("the field has the wrong shape: of {} tracks with {} from {} to {}, {} bend {} in their outer half "
                  "than it says",
                  worst->share.cases, worst->name, worst->first * kBandWidth, (worst->last + 1) * kBandWidth,
                  worst->share.holds, worst->is_less ? "less" : "more"),
      shape_advice(*detector_, worst->is_less)};
}

void FieldEvidence::add_to_strength(const Bending& bending, const Bending::Change& change) {
  const double left = unexplained(change);
  const bool is_kinked = std::abs(left) > kOutlierSigmas * error_of(change);
  if (is_kinked) {
    constexpr double kSector = std::numbers::pi / 4;
    const Bending::Curvatures& curvatures = bending.curvatures();
    kinks_[{bending.layers(), static_cast<int>(std::floor(bending.azimuth() / kSector))}].add(curvatures.outer >
                                                                                              curvatures.inner);
  }
  // Tracks that run nearly along the field show no curvature either, since they scatter more than they bend.
  constexpr double kMostScattering = 0.15;
  constexpr double kUnlike = 0.5;
  straight_.add(std::abs(change.value) > kUnlike && change.scattering < kMostScattering);
  kinked_.add(is_kinked);
  const double zigzag = bending.zigzag() * change.shift_error;
  if (is_kinked || zigzag > kOutlierSigmas * error_of(change)) smooth_.add(std::abs(left) > zigzag);

  constexpr double kEven = 0.05;  // where a coil's field changes more, an error in its shape would count here
  if (change.scattering == 0 || (!detector_->has_target && std::abs(change.expected) > kEven)) return;
  constexpr double kWellMeasured = 0.01;    // below what scattering gives in a silicon tracker
  constexpr double kBestAlignment = 0.015;  // mm; finer sensors gain nothing here
  if (std::max(change.hit_error, kBestAlignment * change.shift_error) < kWellMeasured)
    too_scattered_.add(is_kinked && left < 0);
  if (change.scattering > 3 * change.hit_error) {
    too_smooth_.add(std::abs(change.value) < change.scattering / 4);
    scattered_.add(std::abs(change.value) > kOutlierSigmas * change.hit_error);
  }
}

/// Misaligned layers bend all the tracks that pass the same place the same way, and scattering does not.
bool FieldEvidence::are_kinks_random() const {
  double pairs = 0;
  double opposed = 0;
  for (const auto& [place, left] : kinks_) {
    pairs += left.cases * (left.cases - 1.0) / 2;
    opposed += 1.0 * left.holds * (left.cases - left.holds);
  }
  constexpr double kFewestPairs = 20;
  constexpr double kLeastOpposed = 0.33;  // chance gives a half
  return pairs >= kFewestPairs && opposed > kLeastOpposed * pairs;
}

std::optional<Contradiction> FieldEvidence::wrong_strength() const {
  // Tracks that are too stiff to bend visibly do not scatter visibly either.
  constexpr double kMostStraight = 0.6;
  constexpr double kMostKinked = 0.1;
  constexpr double kMostSmooth = 0.53;  // misaligned modules give a half, and scattering 0.6 or more
  if (straight_.exceeds(kMostStraight) && kinked_.exceeds(kMostKinked) && smooth_.exceeds(kMostSmooth) &&
      are_kinks_random()) {
    return Contradiction{
        Contradiction::Kind::kFieldStrength,
        fmt::format("there seems to be no field: {} of {} tracks are straight, yet they scatter as soft ones do",
                    straight_.holds, straight_.cases),
        "Give --field 0 if it was off; else correct the detector file's [field]"};
  }
  // Either limit is what a field that is wrong by a factor of three gives, or material that is wrong by nine.
  constexpr double kMostTooScattered = 0.08;
  constexpr double kMostTooSmooth = 0.52;
  constexpr double kLeastScattered = 0.08;  // hits that were made without any scattering say nothing of the field
  const bool is_too_strong = too_scattered_.exceeds(kMostTooScattered) && are_kinks_random();
  const bool is_too_weak = too_smooth_.exceeds(kMostTooSmooth) && scattered_.exceeds(kLeastScattered);
  if (!is_too_strong && !is_too_weak) return std::nullopt;
  return Contradiction{
      Contradiction::Kind::kFieldStrength,
      fmt::format(
          "the field seems several times too {}: tracks scatter far {} than those of their fitted momenta would",
          is_too_strong ? "strong" : "weak", is_too_strong ? "more" : "less"),
      "Check that --field or the detector file's [field] is in tesla, and the file's material"};
}

}  // namespace sagitta::checks
