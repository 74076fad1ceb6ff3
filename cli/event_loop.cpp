#include "cli/event_loop.hpp"

#include <fmt/core.h>

#include <unordered_map>

#include "cli/background.hpp"
#include "common/files/hits_file.hpp"
#include "common/system/signals.hpp"

namespace sagitta::cli {
namespace {

class EventLoop {
 public:
  EventLoop(std::vector<EventFile> files, const ResultFolder& folder, int repeat, Reconstructor& reconstructor,
            RunReport& report)
      : files_(std::move(files)), folder_(folder), repeat_(repeat), reconstructor_(reconstructor), report_(report) {}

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

}  // namespace

void loop_over_events(std::vector<EventFile> files, const ResultFolder& folder, int repeat,
                      Reconstructor& reconstructor, RunReport& report) {
  EventLoop loop(std::move(files), folder, repeat, reconstructor, report);
  try {
    loop.run();
  } catch (const std::runtime_error&) {
    loop.finish_writing();
    throw;
  }
  loop.finish_writing();
}

}  // namespace sagitta::cli
