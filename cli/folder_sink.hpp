#pragma once

#include <deque>
#include <future>
#include <memory>
#include <optional>
#include <vector>

#include "cli/run_report.hpp"
#include "common/system/thread_pool.hpp"
#include "io/event_stream.hpp"
#include "io/result_folder.hpp"
#include "library/result_review.hpp"

namespace sagitta::cli {

/// Writes a run's results into its folder on other threads, and keeps the folder's records and the report up to date.
class FolderSink : public ResultSink {
 public:
  /// `on_written` is called on those threads, when `poll` has something to do.
  FolderSink(ResultFolder& folder, ResultReview& review, RunReport& report, std::function<void()> on_written)
      : folder_(folder), review_(review), report_(report), writers_(file_threads(), std::move(on_written)) {}

  /// False once a stop is asked for, and while a slow disk has many results to write.
  [[nodiscard]] bool has_room() const override;
  bool wants(const InputEvent& event) override;
  void take(InputEvent event, EventResult result) override;

  /// Records the results that have been written, and asks for a verdict if held ones have waited long enough.
  void poll(Clock::time_point now);
  /// Is due at the end, however the run has ended. It judges the last events and waits for their results to be written.
  /// If they contradict the settings, it records those since the last good verdict as failed, and throws SettingsError.
  void finish();

 private:
  struct Finished {
    InputEvent event;
    EventResult result;
  };

  void hold(std::shared_ptr<const Finished> finished);
  void release_held();
  void start_writing(std::shared_ptr<const Finished> finished);
  void record_first_write();
  void fail(const InputEvent& event, const std::string& error);

  ResultFolder& folder_;
  ResultReview& review_;
  RunReport& report_;
  int samples_passed_ = 0;
  std::vector<std::pair<std::string, Digest>> unjudged_;  ///< written since the last full sample passed
  /// Until a first sample has passed, results that would replace others wait here for a verdict.
  struct Held {
    std::vector<std::shared_ptr<const Finished>> events;
    std::int64_t work = 0;
    Clock::time_point since;
  } held_;
  std::size_t most_writing_ = 8 * file_threads();
  std::deque<std::pair<std::shared_ptr<const Finished>, std::future<std::optional<ResultRecord>>>> writing_;
  /// Apart from the source's threads, or pipes that block every reader would hold finished results back.
  ThreadPool writers_;
};

}  // namespace sagitta::cli
