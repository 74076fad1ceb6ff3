#include "validation/checks/field_trial.hpp"

#include <cmath>

#include "common/event/errors.hpp"
#include "common/event/units.hpp"
#include "validation/checks/field_evidence.hpp"
#include "validation/checks/track_path.hpp"

namespace sagitta::checks {
namespace {

// Only the radius counts, and these reach that of 1 GeV in 4 T.
constexpr float kTrialTesla = 2;
constexpr float kTrialMinPt = 0.5F;  // GeV

}  // namespace

void FieldTrial::add(HitColumns hits, const Reconstruction& found) {
  constexpr std::size_t kEnoughHits = 20'000;
  constexpr std::size_t kLargestEvent = 150'000;  // hits; it takes a tenth of a second
  if (device_ == nullptr || !detector_->field.is_zero() || detector_->has_target || hits_tried_ >= kEnoughHits) return;
  hits_on_lines_ += found.track_hits.size();
  if (4 * found.track_hits.size() >= hits.size() || hits.size() > kLargestEvent) return;
  hits_tried_ += hits.size();
  try {
    search(hits);
  } catch (const SettingsError&) {  // NOLINT(bugprone-empty-catch): a detector that allows no field has no arcs
  } catch (const EventError&) {     // NOLINT(bugprone-empty-catch): nor does an event that is too dense show any
  }
}

void FieldTrial::search(HitColumns hits) {
  if (!plan_) {
    Detector trial = *detector_;
    trial.set_uniform_field(kTrialTesla);
    plan_ = std::make_shared<const tracking::Plan>(std::move(trial), Search{.min_pt = kTrialMinPt});
  }
  const Reconstruction found = device_->reconstruct(plan_, hits);
  if (found.saturated) return;
  for_some_tracks(found, SIZE_MAX, [&](const Track& track, std::span<const std::int32_t> own) {
    constexpr float kLeastSagitta = 0.5F;  // mm; misalignment makes less
    const float chord = std::hypot(hits.x[own.back()] - hits.x[own.front()], hits.y[own.back()] - hits.y[own.front()]);
    const float curvature = kCurvaturePerTesla * kTrialTesla * std::abs(track.parameters[kQOverPt]);
    if (curvature * chord * chord / 8 > kLeastSagitta) ++arcs_, hits_on_arcs_ += own.size();
  });
}

std::optional<Contradiction> FieldTrial::contradiction() const {
  constexpr std::size_t kFewestArcs = 50;
  constexpr std::size_t kHitsPerHitOnArc = 5;  // chance puts fewer on tracks
  if (arcs_ < kFewestArcs || kHitsPerHitOnArc * hits_on_arcs_ < hits_tried_ || hits_on_arcs_ < 2 * hits_on_lines_)
    return std::nullopt;
  return field_given_as_zero(arcs_);
}

}  // namespace sagitta::checks
