#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "common/system/wakeup.hpp"
#include "common/wire/convert.hpp"

namespace sagitta::cli {

/// What a run of `find` or `feed` tells its user: progress, errors, the closing lines and summary.json.
class RunReport {
 public:
  RunReport(const proto::Settings& settings, const StreamSettings& resolved, std::size_t events, int repeat);

  /// Whether the summary there is of a run with the same settings.
  [[nodiscard]] bool continues(const std::filesystem::path& summary) const;
  void count_skipped() { ++skipped_; }

  void note_submission(Clock::time_point now);
  void note_answer(Clock::duration latency, Clock::time_point now);
  void note_done(const std::string& event, const Reconstruction& found);
  void note_failed(const std::string& event, const std::string& error);
  void say(const std::string& message);
  void show_progress(Clock::time_point now);

  [[nodiscard]] std::size_t missing() const { return events_ - skipped_ - done_ - failures_.size(); }
  [[nodiscard]] bool all_done() const { return skipped_ + done_ == events_; }
  [[nodiscard]] std::string summary() const;
  void print_closing();

 private:
  [[nodiscard]] double rate() const;
  [[nodiscard]] double latency_ms(double quantile) const;

  std::string detector_;
  std::string fingerprint_;
  Search search_;
  bool has_field_;
  std::size_t events_;
  int repeat_;
  std::size_t skipped_ = 0, done_ = 0, answers_ = 0, tracks_ = 0, hits_outside_ = 0;
  std::size_t accepted_ = 0;
  std::vector<std::size_t> fired_ = std::vector<std::size_t>(search_.menu.size());
  std::map<std::string, std::string> failures_;
  std::vector<std::string> saturated_;
  std::map<int, std::size_t> latencies_;  ///< in bins of one percent, so a long run needs no more memory
  Clock::time_point first_submission_, last_answer_, last_shown_;
  bool is_terminal_;
  bool shows_progress_ = false;
};

}  // namespace sagitta::cli
