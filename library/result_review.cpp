#include "library/result_review.hpp"

#include "tracking/backends/cpu/cpu_device.hpp"

namespace sagitta {
namespace {

/// Each costs a full sample's time, and real events fluctuate enough to use up any number.
constexpr int kMostRestarts = 6;

}  // namespace

ResultReview::ResultReview(const Detector& detector, const Search& search, bool checks, Events events)
    : keep_(search.keep), restarts_left_(kMostRestarts) {
  if (checks) all_.emplace(detector, search, std::make_unique<cpu::CpuDevice>());
  if (checks && events == Events::kSingleCalls) latest_.emplace(detector, search, std::make_unique<cpu::CpuDevice>());
}

void ResultReview::apply(Result& result) {
  auto* found = std::get_if<Reconstruction>(&result.outcome);
  if (found == nullptr) return;
  if (const std::optional<checks::Contradiction> cause = judge(result.hits->columns(), *found))
    throw SettingsError(cause->message());
  apply_keep(keep_, *found);
}

std::optional<checks::Contradiction> ResultReview::judge(HitColumns hits, const Reconstruction& found) {
  if (!all_) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  all_->add(hits, found);
  std::optional<checks::Contradiction> cause = all_->judge();
  if (latest_ && !cause) {
    if (begins_another_sample(hits, found)) latest_->restart(), has_latest_ = true;
    if (has_latest_) latest_->add(hits, found), cause = latest_->judge();
  }
  if (cause) {
    all_->restart();
    has_latest_ = false;
    restarts_left_ = kMostRestarts;
    hits_ = hits_on_tracks_ = hits_outside_ = 0;
  }
  return cause;
}

bool ResultReview::begins_another_sample(HitColumns hits, const Reconstruction& found) {
  if (found.saturated || restarts_left_ == 0) return false;
  constexpr double kFewestHits = 500;
  constexpr double kMostlySoft = 0.05;  // with a smaller share of hits on tracks, an event may have none by chance
  constexpr double kFewerOnTracks = 0.95;
  constexpr double kMoreOutside = 0.005;
  const auto count = static_cast<double>(hits.size());
  const auto on_tracks = static_cast<double>(found.track_hits.size());
  const bool begins = count >= kFewestHits && hits_on_tracks_ > kMostlySoft * hits_ &&
                      (on_tracks / count < kFewerOnTracks * hits_on_tracks_ / hits_ ||
                       found.hits_outside / count > kMoreOutside + hits_outside_ / hits_);
  if (begins) --restarts_left_, hits_ = hits_on_tracks_ = hits_outside_ = 0;
  hits_ += count, hits_on_tracks_ += on_tracks, hits_outside_ += found.hits_outside;
  return begins;
}

}  // namespace sagitta
