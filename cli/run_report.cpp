#include "cli/run_report.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <utility>

#include "common/files/result_files.hpp"

namespace sagitta::cli {
namespace {

constexpr double kBinsPerFactorE = 100;

/// FNV-1a, which is the same in every build.
std::string fingerprint_of(const proto::Settings& settings) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const unsigned char byte : settings.SerializeAsString()) hash = (hash ^ byte) * 0x100000001B3;
  return fmt::format("{:016x}", hash);
}

}  // namespace

RunReport::RunReport(const proto::Settings& settings, const StreamSettings& resolved, std::size_t events, int repeat)
    : detector_(resolved.detector.name),
      fingerprint_(fingerprint_of(settings)),
      search_(resolved.search),
      has_field_(!resolved.detector.field.is_zero()),
      events_(events),
      repeat_(repeat),
      is_terminal_(isatty(STDERR_FILENO) != 0) {}

bool RunReport::continues(const std::filesystem::path& summary) const {
  const auto earlier = nlohmann::json::parse(std::ifstream(summary), nullptr, false);
  return earlier.is_object() && earlier.value("settings_fingerprint", nlohmann::json()) == fingerprint_;
}

void RunReport::note_submission(Clock::time_point now) {
  if (first_submission_ == Clock::time_point{}) first_submission_ = last_shown_ = now;
}

void RunReport::note_answer(Clock::duration latency, Clock::time_point now) {
  ++answers_;
  ++latencies_[static_cast<int>(
      std::lround(kBinsPerFactorE * std::log(std::chrono::duration<double, std::milli>(latency).count() + 1e-6)))];
  last_answer_ = now;
}

void RunReport::note_done(const std::string& event, const Reconstruction& found) {
  ++done_;
  tracks_ += found.tracks.size();
  hits_outside_ += found.hits_outside;
  accepted_ += found.fired != 0 ? 1 : 0;
  for (std::size_t line = 0; line < fired_.size(); ++line) fired_[line] += has_fired(found.fired, line) ? 1 : 0;
  if (!found.saturated) return;
  saturated_.push_back(event);
  say(event + " is saturated: too dense to trust, as chance alignments rival its tracks");
}

void RunReport::note_failed(const std::string& event, const std::string& error) {
  failures_[event] = error;
  say(error);
}

void RunReport::say(const std::string& message) {
  fmt::print(stderr, "{}sagitta: {}\n", std::exchange(shows_progress_, false) ? "\r\033[K" : "", message);
}

void RunReport::show_progress(Clock::time_point now) {
  if (!is_terminal_ || now - last_shown_ < std::chrono::milliseconds(100)) return;
  last_shown_ = now;
  shows_progress_ = true;
  fmt::print(stderr, "\r\033[K{} of {} events, {:.1f} events/s", answers_, (events_ - skipped_) * repeat_, rate());
}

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

std::string RunReport::summary() const {
  nlohmann::ordered_json lines;
  for (std::size_t line = 0; line < fired_.size(); ++line) lines[search_.menu[line].name] = fired_[line];
  const nlohmann::ordered_json summary{
      {"format_version", kResultFormat},
      {"program_version", SAGITTA_VERSION},
      {"detector", detector_},
      {"min_pt", std::stod(fmt::format("{}", search_.min_pt))},
      {"displaced", search_.displaced},
      {"momentum_measured", has_field_},
      {"settings_fingerprint", fingerprint_},
      {"events", events_},
      {"events_done", done_},
      {"events_done_before", skipped_},
      {"events_failed", failures_},
      {"events_missing", missing()},
      {"events_saturated", saturated_},
      {"events_accepted", accepted_},
      {"lines_fired", lines},
      {"tracks", tracks_},
      {"hits_outside_layers", hits_outside_},
      {"repeat", repeat_},
      {"events_per_second", rate()},
      {"latency_ms", {{"median", latency_ms(0.5)}, {"p99", latency_ms(0.99)}}},
  };
  return summary.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

void RunReport::print_closing() {
  if (std::exchange(shows_progress_, false)) fmt::print(stderr, "\r\033[K");
  if (hits_outside_ > 0)
    say(fmt::format("{} hits lie on no layer of detector '{}' and were left out", hits_outside_, detector_));
  if (!has_field_) say("there is no field, so tracks are straight and momentum is unmeasured");
  if (missing() > 0) say(fmt::format("{} events were not done; the same command with --resume does them", missing()));
  std::string lines;
  for (std::size_t line = 0; line < fired_.size(); ++line)
    lines += fmt::format("{}{} {}", line == 0 ? "" : ", ", search_.menu[line].name, fired_[line]);
  if (done_ > 0) fmt::print("{} accepted by the trigger: {}\n", accepted_, lines);
  const auto aside = [](std::size_t count, const char* what) {
    return count > 0 ? fmt::format(", {} {}", count, what) : "";
  };
  fmt::print("{} event{} done{}{}{}: {} tracks, {:.1f} events/s, latency {:.2f} ms median, {:.2f} ms at 99%\n", done_,
             done_ == 1 ? "" : "s", aside(skipped_, "done before"), aside(failures_.size(), "failed"),
             aside(saturated_.size(), "saturated"), tracks_, rate(), latency_ms(0.5), latency_ms(0.99));
}

}  // namespace sagitta::cli
