#include "cli/event_run.hpp"

#include <fmt/core.h>

#include <unordered_map>

#include "cli/background.hpp"
#include "common/files/event_files.hpp"
#include "common/files/hits_file.hpp"
#include "common/files/result_files.hpp"
#include "common/system/signals.hpp"

namespace sagitta::cli {
namespace {

namespace fs = std::filesystem;

class EventRun {
 public:
  EventRun(std::vector<EventFile> files, const ResultFolder& folder, int repeat, Reconstructor& reconstructor,
           RunReport& report)
      : files_(std::move(files)), folder_(folder), repeat_(repeat), reconstructor_(reconstructor), report_(report) {}

  /// Throws what the reconstructor throws; what was answered until then is still written by `finish_writing`.
  void run() {
    while (true) {
      submit();
      while (!writing_.empty() && is_ready(writing_.front().second)) settle_write();
      const bool has_more = !stop_requested() && (next_file_ < files_.size() || !reading_.empty() || feeding_);
      if (!has_more && submissions_.empty()) return;
      for (Answer& answer : reconstructor_.collect(std::chrono::milliseconds(100))) take(answer);
      report_.show_progress(Clock::now());
    }
  }

  void finish_writing() {
    while (!writing_.empty()) settle_write();
  }

 private:
  struct Event {
    const EventFile* file;
    std::shared_ptr<const Hits> hits;
    int submitted = 0;
    int answered = 0;
    std::optional<Outcome> outcome;
  };

  struct Submission {
    std::shared_ptr<Event> event;
    Clock::time_point time;
  };

  void read_ahead() {
    for (; next_file_ < files_.size() && reading_.size() < 2 * file_threads_; ++next_file_) {
      const EventFile& file = files_[next_file_];
      reading_.emplace_back(&file,
                            background_.start([&file] { return std::make_shared<const Hits>(read_hits(file.path)); }));
    }
  }

  /// A slow disk holds submissions back, so that unwritten results cannot pile up.
  void submit() {
    while (!stop_requested() && reconstructor_.has_room() && writing_.size() < 8 * file_threads_) {
      if (!feeding_ && !take_next_event()) return;
      const auto now = Clock::now();
      report_.note_submission(now);
      submissions_[next_id_] = {feeding_, now};
      reconstructor_.submit(next_id_++, feeding_->hits);
      if (++feeding_->submitted == repeat_) feeding_.reset();
    }
  }

  bool take_next_event() {
    for (read_ahead(); !feeding_ && !reading_.empty() && is_ready(reading_.front().second); read_ahead()) {
      auto [file, hits] = std::move(reading_.front());
      reading_.pop_front();
      try {
        feeding_ = std::make_shared<Event>(file, hits.get());
      } catch (const EventError& error) {
        fail(*file, error.what());
      }
    }
    return feeding_ != nullptr;
  }

  void take(Answer& answer) {
    const auto now = Clock::now();
    const auto [event, time] = std::move(submissions_.extract(answer.id).mapped());
    report_.note_answer(now - time, now);
    if (!event->outcome || std::holds_alternative<EventError>(answer.outcome))
      event->outcome = std::move(answer.outcome);
    if (++event->answered < repeat_) return;
    if (const auto* error = std::get_if<EventError>(&*event->outcome)) {
      fail(*event->file, fmt::format("{}: {}", event->file->path.string(), error->what()));
      return;
    }
    writing_.emplace_back(event, background_.start([this, event] {
      folder_.write(event->file->name, *event->hits, std::get<Reconstruction>(*event->outcome));
    }));
  }

  void settle_write() {
    auto [event, written] = std::move(writing_.front());
    writing_.pop_front();
    try {
      written.get();
      report_.note_done(event->file->name, std::get<Reconstruction>(event->outcome.value()));
    } catch (const EventError& error) {
      fail(*event->file, error.what());
    }
  }

  void fail(const EventFile& file, const std::string& error) {
    folder_.remove(file.name);  // an earlier run's result would pass for this one's
    report_.note_failed(file.name, error);
  }

  std::vector<EventFile> files_;
  const ResultFolder& folder_;
  int repeat_;
  Reconstructor& reconstructor_;
  RunReport& report_;
  std::size_t file_threads_ = std::clamp(std::thread::hardware_concurrency(), 2U, 32U);
  std::size_t next_file_ = 0;
  std::uint64_t next_id_ = 1;
  std::deque<std::pair<const EventFile*, std::future<std::shared_ptr<const Hits>>>> reading_;
  std::shared_ptr<Event> feeding_;
  std::unordered_map<std::uint64_t, Submission> submissions_;
  std::deque<std::pair<std::shared_ptr<Event>, std::future<void>>> writing_;
  Background background_{file_threads_, [this] { reconstructor_.wake(); }};
};

/// Leaves in `files` the events that are still to do.
void prepare_folder(const RunOptions& options, const ResultFolder& folder, std::vector<EventFile>& files,
                    RunReport& report) {
  if (options.force && options.resume)
    throw SettingsError("--force does every event again and --resume only the missing ones; choose one");
  if (!options.force && folder.holds_results()) {
    if (!options.resume)
      throw SettingsError(
          fmt::format("{} holds results; --force overwrites them, and --resume does what is missing", options.out));
    if (!report.continues(folder.summary_path())) {
      throw SettingsError(fmt::format(
          "the results in {} were not made with these settings, so --resume cannot go on from them", options.out));
    }
    for (auto skipped = std::erase_if(files, [&](const EventFile& file) { return folder.has_all(file.name); });
         skipped > 0; --skipped)
      report.count_skipped();
  }
  std::error_code error;
  if (fs::create_directories(folder.path(), error); error)
    throw SettingsError(fmt::format("cannot make the folder {}: {}", options.out, error.message()));
  folder.remove_drafts();
  // If this run is cut short, --resume must not take another run's files for its own.
  if (options.force && !report.continues(folder.summary_path())) {
    for (const EventFile& file : files) folder.remove(file.name);
  }
  write_file({folder.summary_path(), report.summary()});
}

}  // namespace

void RunOptions::add_to(const Command& command) {
  command.option("INPUT", "PATH", inputs, "hits files, or folders of them").required();
  command.option("--out", "DIR", out, "the folder for the results").required();
  stream.add_to(command);
  command.option("--repeat", "N", repeat, "do each event so many times, for timing").within(1, 1e9);
  command.flag("--force", force, "overwrite results");
  command.flag("--resume", resume, "do only the events that have no results yet");
  command.flag("--submission", submission, "also write each event in the TrackML submission format");
}

int run_events(const RunOptions& options, const ReconstructorMaker& make_reconstructor) {
  const proto::Settings settings = options.stream.load();
  const StreamSettings resolved = resolve(settings, options.stream.detector, options.stream.menu);
  auto plan = std::make_shared<const tracking::Plan>(resolved.detector, resolved.search);
  std::vector<EventFile> files = list_events(std::vector<fs::path>(options.inputs.begin(), options.inputs.end()));
  RunReport report(settings, resolved, files.size(), options.repeat);
  const auto reconstructor = make_reconstructor(settings, std::move(plan), report);
  const ResultFolder folder(options.out, resolved.search.menu, options.submission);
  prepare_folder(options, folder, files, report);

  catch_stop_signals();
  EventRun run(std::move(files), folder, options.repeat, *reconstructor, report);
  int status = kAllDone;
  try {
    run.run();
  } catch (const std::runtime_error& error) {
    report.say(error.what());
    status = dynamic_cast<const SettingsError*>(&error) != nullptr ? kWrongCall : kSomeFailed;
  }
  run.finish_writing();
  report.print_closing();
  write_file({folder.summary_path(), report.summary()});
  return status == kAllDone && !report.all_done() ? kSomeFailed : status;
}

}  // namespace sagitta::cli
