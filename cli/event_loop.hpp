#pragma once

#include <deque>
#include <future>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "cli/background.hpp"
#include "cli/run_report.hpp"
#include "common/event/reconstructor.hpp"
#include "io/csv/event_files.hpp"
#include "io/result_folder.hpp"
#include "validation/checks/settings_check.hpp"

namespace sagitta::cli {

/// Reads each file and, unless the folder can keep its result, has it reconstructed `repeat` times and writes that.
class EventLoop {
 public:
  struct Config {
    int repeat;
    Keep keep;
    checks::SettingsCheck* check;  ///< none if the user knows better
  };

  EventLoop(std::vector<EventFile> files, ResultFolder& folder, const Config& config, Reconstructor& reconstructor,
            RunReport& report)
      : files_(std::move(files)),
        folder_(folder),
        repeat_(config.repeat),
        keep_(config.keep),
        check_(config.check),
        reconstructor_(reconstructor),
        report_(report) {}

  /// Until all events are done, a stop is asked for, or they contradict the settings. After SIGTERM it does not wait
  /// for those under way. Throws what the reconstructor throws.
  void run();
  /// Is due after `run`, however that has ended. It judges the last events and waits for their results to be written.
  /// If they contradict the settings, it records those since the last good verdict as failed, and throws SettingsError.
  void finish();
  /// The destructor waits for a file that is being read, and a pipe may never end.
  [[nodiscard]] bool is_reading() const { return !reading_.empty(); }

 private:
  struct Input {
    std::shared_ptr<const Hits> hits;
    Digest digest;
    bool has_result;
  };

  struct Event {
    const EventFile* file;
    Input input;
    int submitted = 0;
    int answered = 0;
    std::optional<Outcome> outcome;
  };

  struct Submission {
    std::shared_ptr<Event> event;
    Clock::time_point time;
  };

  [[nodiscard]] Input read(const EventFile& file) const;
  void read_ahead();
  void submit();
  bool take_next_event();
  void take(Answer& answer);
  void ask_check();
  void review(const Hits& hits, Reconstruction& found);
  void hold(std::shared_ptr<Event> event, Clock::time_point now);
  void start_writing(std::shared_ptr<Event> event);
  [[nodiscard]] std::optional<ResultRecord> write(const Event& event) const;
  void settle_write();
  void fail(const EventFile& file, std::optional<Digest> input, const std::string& error);

  std::vector<EventFile> files_;
  ResultFolder& folder_;
  int repeat_;
  Keep keep_;
  checks::SettingsCheck* check_;
  std::optional<std::string> contradiction_;
  bool has_passed_a_sample_ = false;
  std::vector<std::pair<const EventFile*, Digest>> unjudged_;  ///< written since the last full sample passed
  /// Until a first sample has passed, results that would replace others wait here for a verdict.
  struct Held {
    std::vector<std::shared_ptr<Event>> events;
    std::int64_t work = 0;
    Clock::time_point since;
  } held_;
  Reconstructor& reconstructor_;
  RunReport& report_;
  std::size_t file_threads_ = std::clamp(std::thread::hardware_concurrency(), 2U, 32U);
  std::size_t next_file_ = 0;
  std::uint64_t next_id_ = 1;
  std::deque<std::pair<const EventFile*, std::future<Input>>> reading_;
  std::shared_ptr<Event> feeding_;
  std::unordered_map<std::uint64_t, Submission> submissions_;
  std::deque<std::pair<std::shared_ptr<Event>, std::future<std::optional<ResultRecord>>>> writing_;
  // Writers have their own threads, or pipes that block every reader would hold finished results back.
  Background readers_{file_threads_, [this] { reconstructor_.wake(); }};
  Background writers_{file_threads_, [this] { reconstructor_.wake(); }};
};

}  // namespace sagitta::cli
