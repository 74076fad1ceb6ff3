#include "cli/run_report.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <fstream>
#include <nlohmann/json.hpp>
#include <utility>

#include "common/system/signals.hpp"
#include "io/files/atomic_file.hpp"

namespace sagitta::cli {
namespace {

constexpr double kBinsPerFactorE = 100;
/// A run that is killed leaves a recent summary, and one on a huge folder spends at most 1% of its time on that.
constexpr std::chrono::seconds kShortestSummaryInterval{1};
constexpr int kIntervalPerSummaryTime = 100;

/// A reader that has gone is no reason to end a run.
void print_to(std::FILE* stream, const std::string& text) {
  (void)std::fwrite(text.data(), 1, text.size(), stream);
  (void)std::fflush(stream);
}

}  // namespace

RunReport::RunReport(const RunIdentity& run, const StreamSettings& resolved, std::size_t inputs, int repeat)
    : detector_(resolved.detector.name),
      run_(run),
      search_(resolved.search),
      has_field_(!resolved.detector.field.is_zero()),
      inputs_(inputs),
      repeat_(repeat),
      is_terminal_(isatty(STDERR_FILENO) != 0) {}

EarlierSummary RunReport::earlier_summary() const {
  const auto status = std::filesystem::symlink_status(folder_->summary_path());
  if (!exists(status)) return EarlierSummary::kReplaceable;
  if (!is_regular_file(status)) return EarlierSummary::kForeign;
  auto earlier = nlohmann::json::parse(std::ifstream(folder_->summary_path()), nullptr, false);
  if (earlier.is_discarded() && (folder_->has_records() || folder_->holds_results())) return EarlierSummary::kGarbled;
  if (!earlier.contains("format_version") || !earlier.contains("settings_fingerprint")) return EarlierSummary::kForeign;
  return earlier["detector"] == detector_ && earlier["min_pt"] == min_pt() && earlier["displaced"] == search_.displaced
             ? EarlierSummary::kReplaceable
             : EarlierSummary::kOfOtherSettings;
}

void RunReport::note_answer(Clock::time_point submitted, Clock::time_point now) {
  first_submission_ = std::min(first_submission_, submitted);
  ++answers_;
  ++latencies_[static_cast<int>(std::lround(
      kBinsPerFactorE * std::log(std::chrono::duration<double, std::milli>(now - submitted).count() + 1e-6)))];
  last_answer_ = now;
}

void RunReport::note_kept(const std::string& event, const ResultRecord& result) {
  ++kept_;
  say_if_saturated(event, result);
}

void RunReport::note_written(const std::string& event, const ResultRecord& result) {
  ++written_;
  say_if_saturated(event, result);
}

void RunReport::say_if_saturated(const std::string& event, const ResultRecord& result) {
  if (result.saturated) say(event + " is saturated: too dense to trust, as chance alignments rival its tracks");
}

void RunReport::note_failed(const std::string& error) {
  ++failed_;
  say(error);
}

void RunReport::note_contradicted(std::size_t written, std::size_t unwritten) {
  written_ -= written;
  failed_ += written + unwritten;
  is_contradicted_ = true;
}

void RunReport::say(const std::string& message) {
  unsaid_ += fmt::format("{}sagitta: {}\n", std::exchange(shows_progress_, false) ? "\r\033[K" : "", message);
  if (!termination_requested()) print_to(stderr, std::exchange(unsaid_, {}));
}

void RunReport::show_progress(Clock::time_point now) {
  if (termination_requested()) return;
  if (now > next_summary_ && not_reached() != not_reached_in_summary_) write_summary();
  if (!is_terminal_ || now - last_shown_ < std::chrono::milliseconds(100)) return;
  last_shown_ = now;
  shows_progress_ = true;
  print_to(stderr, fmt::format("\r\033[K{} of {} events, {:.1f} events/s", kept_ * repeat_ + answers_,
                               inputs_ * repeat_, rate()));
}

double RunReport::min_pt() const { return std::stod(fmt::format("{}", search_.min_pt)); }

double RunReport::rate() const {
  return answers_ == 0
             ? 0
             : static_cast<double>(answers_) / std::chrono::duration<double>(last_answer_ - first_submission_).count();
}

double RunReport::latency_ms(double quantile) const {
  std::size_t below = 0;
  for (const auto& [bin, count] : latencies_) {
    below += count;
    if (static_cast<double>(below) >= quantile * static_cast<double>(answers_)) return std::exp(bin / kBinsPerFactorE);
  }
  return 0;
}

RunReport::Totals RunReport::totals_of(const FolderContents& contents) const {
  Totals totals{.fired = std::vector<std::size_t>(search_.menu.size())};
  for (const ResultRecord* result : contents.done) {
    const EventCounts& counts = result->counts;
    totals.tracks += counts.tracks;
    totals.hits_outside += counts.hits_outside;
    totals.hits_repeated += counts.hits_repeated;
    totals.hits_noisy += counts.hits_noisy;
    totals.accepted += counts.fired != 0 ? 1 : 0;
    for (std::size_t line = 0; line < totals.fired.size(); ++line)
      totals.fired[line] += has_fired(counts.fired, line) ? 1 : 0;
  }
  return totals;
}

void RunReport::write_summary() {
  const auto began = Clock::now();
  const FolderContents contents = folder_->contents();
  const Totals totals = totals_of(contents);
  nlohmann::ordered_json lines;
  for (std::size_t line = 0; line < totals.fired.size(); ++line) lines[search_.menu[line].name] = totals.fired[line];
  // An ordered object would look through all its keys for each new one.
  nlohmann::ordered_json::object_t failed;
  failed.reserve(contents.failed.size());
  for (const auto& [event, error] : contents.failed) failed.emplace_back(event, error);
  const nlohmann::ordered_json summary{
      {"format_version", kResultFormat},
      {"program_version", SAGITTA_VERSION},
      {"detector", detector_},
      {"min_pt", min_pt()},
      {"displaced", search_.displaced},
      {"momentum_measured", has_field_},
      {"settings_fingerprint", fmt::format("{:016x}", run_.settings)},
      {"complete", all_done() && contents.done.size() == contents.events()},
      {"events", contents.events()},
      {"events_done", contents.done.size()},
      {"events_done_before", contents.done.size() - written_},
      {"events_failed", std::move(failed)},
      {"events_missing", contents.missing},
      {"events_of_other_settings", contents.other_settings},
      {"events_without_record", contents.unrecorded},
      {"events_not_reached", not_reached()},
      {"events_saturated", contents.saturated},
      {"events_accepted", totals.accepted},
      {"lines_fired", lines},
      {"tracks", totals.tracks},
      {"hits_outside_layers", totals.hits_outside},
      {"hits_repeated", totals.hits_repeated},
      {"hits_noisy", totals.hits_noisy},
      {"repeat", repeat_},
      {"events_per_second", rate()},
      {"latency_ms", {{"median", latency_ms(0.5)}, {"p99", latency_ms(0.99)}}},
  };
  write_file({folder_->summary_path(), summary.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n'});
  not_reached_in_summary_ = not_reached();
  next_summary_ =
      began + std::max<Clock::duration>(kShortestSummaryInterval, kIntervalPerSummaryTime * (Clock::now() - began));
}

void RunReport::say_warnings(const FolderContents& contents, const Totals& totals) {
  if (totals.hits_outside > 0)
    say(fmt::format("{} hits lie on no layer of detector '{}' and were left out", totals.hits_outside, detector_));
  if (totals.hits_repeated > 0)
    say(fmt::format("{} hits lie at the very point of another, and start no track of their own", totals.hits_repeated));
  if (totals.hits_noisy > 0) {
    say(fmt::format("{} hits were left out as noise: they crowd in one layer, and the layers beside it have few",
                    totals.hits_noisy));
  }
  if (!has_field_) say("there is no field, so tracks are straight and momentum is unmeasured");
  if (contents.set_aside > 0) {
    say(fmt::format("the results of {} failed events were moved to {}", contents.set_aside,
                    folder_->summary_path().replace_filename(kSetAsideFolderName).string()));
  }
  if (const std::size_t others = contents.other_settings + contents.unrecorded; others > 0) {
    say(
        fmt::format("the folder also holds {} results of other or unknown settings, which are not counted as done; "
                    "--resume with their hits replaces them",
                    others));
  }
  if (not_reached() > 0 && !is_contradicted_)
    say(fmt::format("{} events were not done; the same command with --resume does them", not_reached()));
}

void RunReport::print_closing() {
  if (std::exchange(shows_progress_, false)) unsaid_ += "\r\033[K";
  const FolderContents contents = folder_->contents();
  const Totals totals = totals_of(contents);
  say_warnings(contents, totals);
  print_to(stderr, std::exchange(unsaid_, {}));
  const std::size_t done = contents.done.size();
  std::string lines;
  for (std::size_t line = 0; line < totals.fired.size(); ++line)
    lines += fmt::format("{}{} {}", line == 0 ? "" : ", ", search_.menu[line].name, totals.fired[line]);
  if (done > 0) print_to(stdout, fmt::format("{} accepted by the trigger: {}\n", totals.accepted, lines));
  std::string counts = fmt::format("{} event{} done", done, done == 1 ? "" : "s");
  for (const auto& [count, what] : {std::pair(done - written_, "of them before"),
                                    {contents.failed.size(), "failed"},
                                    {contents.missing, "missing"},
                                    {contents.other_settings, "of other settings"},
                                    {contents.unrecorded, "without a record"},
                                    {contents.saturated.size(), "saturated"}}) {
    if (count > 0) counts += fmt::format(", {} {}", count, what);
  }
  print_to(stdout, fmt::format("{}: {} tracks, {:.1f} events/s, latency {:.2f} ms median, {:.2f} ms at 99%\n", counts,
                               totals.tracks, rate(), latency_ms(0.5), latency_ms(0.99)));
}

}  // namespace sagitta::cli
