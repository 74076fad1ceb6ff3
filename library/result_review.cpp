#include "library/result_review.hpp"

#include "tracking/backends/cpu/cpu_device.hpp"
#include "validation/checks/settings_check.hpp"

namespace sagitta {
namespace {

/// Each costs a full sample's time, and real events fluctuate enough to use up any number.
constexpr int kMostRestarts = 6;

}  // namespace

ResultReview::ResultReview(const Detector& detector, const Search& search, Mode mode)
    : keep_(search.keep), mode_(mode), restarts_left_(kMostRestarts) {
  const auto make_check = [&] {
    return std::make_unique<checks::SettingsCheck>(detector, search, std::make_unique<cpu::CpuDevice>());
  };
  if (mode != Mode::kUnchecked) all_ = make_check();
  if (mode == Mode::kSingleCalls) latest_ = make_check();
}

ResultReview::~ResultReview() = default;

std::optional<std::string> ResultReview::apply(const HitColumns& event, EventResult& result) {
  if (result.error()) return contradiction_;
  const HitColumns hits = result.columns().hits_of(event);
  std::optional<std::string> cause;
  if (mode_ == Mode::kSingleCalls) {
    cause = judge_single_call(hits, result.columns());
  } else if (is_checking() && !contradiction_) {
    all_->add(hits, result.columns());
    const bool is_full = all_->has_full_sample();
    if ((is_full || mode_ == Mode::kStream) && judge() && is_full) ++samples_passed_;
  }
  apply_keep(keep_, result);
  return cause ? cause : contradiction_;
}

bool ResultReview::judge() {
  if (!is_checking() || contradiction_) return !contradiction_;
  if (const std::optional<checks::Contradiction> cause = all_->judge()) contradiction_ = cause->message();
  return !contradiction_;
}

void ResultReview::resume(const std::string& error) {
  if (is_checking() && error.starts_with(checks::Contradiction::kOpening)) contradiction_ = error;
}

std::optional<std::string> ResultReview::judge_single_call(const HitColumns& hits, const ResultColumns& found) {
  const std::scoped_lock lock(mutex_);
  all_->add(hits, found);
  std::optional<checks::Contradiction> cause = all_->judge();
  if (!cause) {
    if (begins_another_sample(hits, found)) latest_->restart(), has_latest_ = true;
    if (has_latest_) latest_->add(hits, found), cause = latest_->judge();
  }
  if (!cause) return std::nullopt;
  all_->restart();
  has_latest_ = false;
  restarts_left_ = kMostRestarts;
  hits_ = hits_on_tracks_ = hits_outside_ = 0;
  return cause->message();
}

bool ResultReview::begins_another_sample(const HitColumns& hits, const ResultColumns& found) {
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
