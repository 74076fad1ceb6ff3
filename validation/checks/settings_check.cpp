#include "validation/checks/settings_check.hpp"

#include <fmt/core.h>

#include <bit>
#include <unordered_set>
#include <utility>

#include "validation/checks/field_evidence.hpp"
#include "validation/checks/field_trial.hpp"
#include "validation/checks/layer_evidence.hpp"

namespace sagitta::checks {

namespace {

std::uint64_t key_of(HitColumns hits, std::size_t hit) {
  return std::uint64_t{std::bit_cast<std::uint32_t>(hits.x[hit])} << 32 | std::bit_cast<std::uint32_t>(hits.y[hit]);
}

/// The same in any order of the hits.
std::uint64_t key_of(HitColumns hits) {
  std::uint64_t sum = 0;
  for (std::size_t hit = 0; hit < hits.size(); ++hit) sum += key_of(hits, hit);
  return sum;
}

}  // namespace

struct SettingsCheck::Evidence {
  Evidence(const Detector& detector, tracking::Device* device)
      : field(detector), trial(detector, device), layers(detector) {}

  FieldEvidence field;
  FieldTrial trial;
  LayerEvidence layers;
  /// An event or a track that comes again, as in a loop over one event, is no more evidence than it was.
  std::unordered_set<std::uint64_t> seen_events, seen_tracks;
};

SettingsCheck::SettingsCheck(Detector detector, const Search& search, std::unique_ptr<tracking::Device> trial_device)
    : detector_(std::move(detector)),
      min_pt_(search.min_pt),
      seeks_displaced_(search.displaced),
      trial_device_(std::move(trial_device)),
      times_(detector_, min_pt_, trial_device_.get()),
      evidence_(std::make_unique<Evidence>(detector_, trial_device_.get())) {}

SettingsCheck::~SettingsCheck() = default;

void SettingsCheck::add(HitColumns hits, const ResultColumns& result) {
  const bool is_taken = sampler_.takes(hits.size(), result) && hits.size() > 0;
  if (is_taken && !evidence_->seen_events.insert(key_of(hits)).second) return;
  if (result.is_kept) {
    // A noisy module is no lack of tracks, unless there is nothing else.
    hits_ += hits.size() - result.hits_repeated - (result.track_count == 0 ? 0 : result.hits_noisy);
    tracks_ += result.track_count;
    hits_on_tracks_ += result.track_hits.size();
  }
  if (!is_taken) return;
  work_ += EventSampler::work_of(hits.size(), result);
  const Reconstruction found = result.rows();
  has_news_ = true;
  std::vector<Crossing> crossings;
  for_some_tracks(found, EventSampler::kMostTracks, [&](const Track& track, std::span<const std::int32_t> own) {
    if (own.empty() || !evidence_->seen_tracks.insert(key_of(hits, own.front()) + key_of(hits, own.back())).second)
      return;
    const bool prompt = is_prompt(detector_, track);
    const std::vector<Crossing> path = path_of(detector_, evidence_->layers.census().index(), hits, own, prompt);
    // Behind a target a wrong field makes every track miss it. It may also make them fit so badly that their event
    // passes for saturated, so such an event is not left out.
    evidence_->field.add(path, prompt || !seeks_displaced_, found.saturated);
    // Chance tracks have holes with free hits nearby, whatever the settings.
    if (!found.saturated) crossings.append_range(path);
  });
  times_.add(hits);
  evidence_->trial.add(hits, found);
  evidence_->layers.add(hits, found, crossings);
}

std::optional<Contradiction> SettingsCheck::judge() {
  if (!std::exchange(has_news_, false)) return std::nullopt;
  const double share_on_tracks = static_cast<double>(hits_on_tracks_) / static_cast<double>(hits_);
  // From the surest sign to the vaguest.
  std::optional<Contradiction> cause = times_.contradiction();
  if (!cause) cause = evidence_->layers.layer_beside_its_hits();
  if (!cause) cause = evidence_->layers.layer_off_its_hits(share_on_tracks);
  if (!cause) cause = evidence_->field.contradiction(share_on_tracks);
  if (!cause) cause = evidence_->trial.contradiction();
  if (!cause) cause = evidence_->layers.layer_off_the_tracks();
  if (!cause) cause = lack_of_tracks();
  if (has_full_sample()) {
    evidence_ = std::make_unique<Evidence>(detector_, trial_device_.get());
    work_ = 0;
  }
  return cause;
}

void SettingsCheck::restart() {
  sampler_ = {};
  times_ = {detector_, min_pt_, trial_device_.get()};
  evidence_ = std::make_unique<Evidence>(detector_, trial_device_.get());
  work_ = 0;
  has_news_ = false;
  hits_ = tracks_ = hits_on_tracks_ = 0;
}

std::optional<Contradiction> SettingsCheck::lack_of_tracks() const {
  // In collisions a tenth of the hits are of tracks above 1 GeV, and that share falls with about the third power of
  // the momentum. Without a field --min-pt takes no track away.
  constexpr double kLeastShare = 0.001;
  constexpr double kManyHits = 2000;  // those of some 200 particles
  constexpr double kMaxStiffness = 5;
  const double stiffness = detector_.field.is_zero() ? 1 : std::max<double>(min_pt_, 1);
  const auto hits = static_cast<double>(hits_);
  if (hits < kManyHits * std::min(stiffness, kMaxStiffness) ||
      static_cast<double>(hits_on_tracks_) * stiffness * stiffness * stiffness >= kLeastShare * hits)
    return std::nullopt;
  const std::string found = tracks_ == 0 ? "no track" : fmt::format("only {} track{}", tracks_, tracks_ > 1 ? "s" : "");
  const HitCensus& census = evidence_->layers.census();
  constexpr std::size_t kOneLayersShare = 50;  // one hit in so many; fewer off the layers cannot cost every track
  if (census.hits_off_layers() * kOneLayersShare > hits_) {
    if (const auto moved = census.moved_layer()) {
      return Contradiction{Contradiction::Kind::kLayer,
                           fmt::format("{} hits make {}, and {}", hits_, found, moved->finding()),
                           "Move that layer in the detector file"};
    }
  }
  const char* origin = detector_.has_target ? "target" : "beam";
  const std::string displaced =
      seeks_displaced_ ? "" : fmt::format(", and give --displaced if they miss the {}", origin);
  return Contradiction{
      Contradiction::Kind::kNoTracks, fmt::format("{} hits make {}", hits_, found),
      fmt::format("Lower --min-pt from {} GeV if the particles are softer{}. Else check the field, the places of the "
                  "layers and the {}, that the resolutions cover any misalignment, and that particles leave hits in "
                  "four layers",
                  min_pt_, displaced, origin)};
}

}  // namespace sagitta::checks
