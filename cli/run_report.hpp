#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "common/detector/stream_settings.hpp"
#include "common/system/wakeup.hpp"
#include "io/result_folder.hpp"

namespace sagitta::cli {

/// What has the name of summary.json when a run begins.
enum class EarlierSummary : std::uint8_t {
  kReplaceable,      ///< nothing, or a summary that shows no other settings
  kOfOtherSettings,  ///< a summary of another detector, --min-pt or --displaced
  kGarbled,          ///< no JSON, in a folder of results
  kForeign
};

/// What a run of `find` or `feed` tells its user: progress, errors, and of the whole folder the closing lines and
/// summary.json.
class RunReport {
 public:
  RunReport(const RunIdentity& run, const StreamSettings& resolved, std::size_t inputs, int repeat);

  /// Only `say` may be called before this. The folder must outlive the other calls.
  void describe(const ResultFolder& folder) { folder_ = &folder; }
  [[nodiscard]] EarlierSummary earlier_summary() const;

  void note_answer(Clock::time_point submitted, Clock::time_point now);
  void note_kept(const std::string& event, const ResultRecord& result);
  void note_written(const std::string& event, const ResultRecord& result);
  void note_failed(const std::string& error);
  /// The events contradict the settings, so these have failed: some after they were written, and some before.
  void note_contradicted(std::size_t written, std::size_t unwritten);
  /// After SIGTERM it waits for the closing lines, so that a blocked pipe cannot keep the summary from being written.
  void say(const std::string& message);
  /// On a terminal, and now and then in the summary. Throws EventError.
  void show_progress(Clock::time_point now);

  /// Whether each of this run's inputs has its result.
  [[nodiscard]] bool all_done() const { return kept_ + written_ == inputs_; }
  /// Throws EventError.
  void write_summary();
  void print_closing();

 private:
  struct Totals {
    std::size_t tracks = 0, hits_outside = 0, hits_repeated = 0, hits_noisy = 0, accepted = 0;
    std::vector<std::size_t> fired;
  };

  [[nodiscard]] Totals totals_of(const FolderContents& contents) const;
  [[nodiscard]] std::size_t not_reached() const { return inputs_ - kept_ - written_ - failed_; }
  [[nodiscard]] double min_pt() const;
  [[nodiscard]] double rate() const;
  [[nodiscard]] double latency_ms(double quantile) const;
  void say_if_saturated(const std::string& event, const ResultRecord& result);
  void say_warnings(const FolderContents& contents, const Totals& totals);

  const ResultFolder* folder_ = nullptr;
  std::string detector_;
  RunIdentity run_;
  Search search_;
  bool has_field_;
  std::size_t inputs_;
  int repeat_;
  std::size_t kept_ = 0, written_ = 0, failed_ = 0, answers_ = 0;
  std::map<int, std::size_t> latencies_;  ///< in bins of one percent, so a long run needs no more memory
  Clock::time_point first_submission_ = Clock::time_point::max(), last_answer_, last_shown_ = Clock::now(),
                    next_summary_;
  std::size_t not_reached_in_summary_ = 0;
  std::string unsaid_;
  bool is_contradicted_ = false;
  bool is_terminal_;
  bool shows_progress_ = false;
};

}  // namespace sagitta::cli
