#include "cli/event_loop.hpp"

#include <fmt/core.h>

#include "common/system/detached.hpp"
#include "common/system/signals.hpp"
#include "io/csv/hits_file.hpp"

namespace sagitta::cli {
namespace {

/// Held results are judged on the evidence so far once they have waited so long, as those of a slow stream do, or
/// have grown so large, as those that add nothing to the sample may.
constexpr std::chrono::seconds kLongestHold{3};
constexpr std::int64_t kMostHeldWork = 4 * EventSampler::kFullSample;
constexpr std::int64_t kWorkOfEmptyEvent = 20;  // its memory, in hits

}  // namespace

void EventLoop::run() {
  while (!termination_requested() && !contradiction_) {
    while (!writing_.empty() && has_finished(writing_.front().second)) settle_write();
    submit();
    const bool has_more = !stop_requested() && (next_file_ < files_.size() || !reading_.empty() || feeding_);
    if (!has_more && submissions_.empty()) return;
    for (Answer& answer : reconstructor_.collect(std::chrono::milliseconds(100))) take(answer);
    const auto now = Clock::now();
    if (!held_.events.empty() && (now - held_.since > kLongestHold || held_.work > kMostHeldWork)) ask_check();
    report_.show_progress(now);
  }
}

void EventLoop::finish() {
  if (check_ != nullptr) ask_check();
  while (!writing_.empty()) settle_write();
  if (!contradiction_) return;
  for (const auto& [file, input] : unjudged_) folder_.note_contradicted(file->name, input, *contradiction_, true);
  for (const auto& event : held_.events)
    folder_.note_contradicted(event->file->name, event->input.digest, *contradiction_, false);
  report_.note_contradicted(unjudged_.size(), held_.events.size());
  throw SettingsError(*contradiction_);
}

void EventLoop::ask_check() {
  if (contradiction_) return;
  if (const auto verdict = check_->judge()) {
    contradiction_ = verdict->message();
  } else {
    for (auto& event : std::exchange(held_, {}).events) start_writing(std::move(event));
  }
}

EventLoop::Input EventLoop::read(const EventFile& file) const {
  auto hits = std::make_shared<const Hits>(read_hits(file.path));
  const Digest digest = digest_of(*hits);
  return {std::move(hits), digest, folder_.can_keep(file.name, digest)};
}

void EventLoop::read_ahead() {
  for (; next_file_ < files_.size() && reading_.size() < 2 * file_threads_; ++next_file_) {
    const EventFile& file = files_[next_file_];
    reading_.emplace_back(&file, readers_.start([this, &file] { return read(file); }));
  }
}

/// A slow disk holds submissions back, so that unwritten results cannot pile up.
void EventLoop::submit() {
  while (!stop_requested() && reconstructor_.has_room() && writing_.size() < 8 * file_threads_) {
    if (!feeding_ && !take_next_event()) return;
    const auto now = Clock::now();
    report_.note_submission(now);
    submissions_[next_id_] = {feeding_, now};
    reconstructor_.submit(next_id_++, feeding_->input.hits);
    if (++feeding_->submitted == repeat_) feeding_.reset();
  }
}

bool EventLoop::take_next_event() {
  // The signal that asks for a stop may also break off a read, which is then no fault of the file.
  while (!feeding_ && !reading_.empty() && has_finished(reading_.front().second) && !stop_requested() &&
         !contradiction_) {
    auto [file, reading] = std::move(reading_.front());
    reading_.pop_front();
    try {
      Input input = reading.get();
      // The verdict on these hits and settings stands, though the events that are left might be too few to give it.
      const std::optional<std::string> failure = folder_.failure_to_resume(file->name, input.digest);
      if (check_ != nullptr && failure && failure->starts_with(checks::Contradiction::kOpening)) {
        contradiction_ = failure;
      } else if (input.has_result) {
        report_.note_kept(file->name, folder_.note_kept(file->name));
      } else {
        folder_.note_started(file->name, input.digest);
        feeding_ = std::make_shared<Event>(file, std::move(input));
      }
    } catch (const EventError& error) {
      fail(*file, std::nullopt, error.what());
    }
  }
  read_ahead();
  return feeding_ != nullptr;
}

void EventLoop::take(Answer& answer) {
  const auto now = Clock::now();
  const auto [event, time] = std::move(submissions_.extract(answer.id).mapped());
  report_.note_answer(now - time, now);
  if (!event->outcome || std::holds_alternative<EventError>(answer.outcome)) event->outcome = std::move(answer.outcome);
  if (++event->answered < repeat_) return;
  if (const auto* error = std::get_if<EventError>(&*event->outcome)) {
    fail(*event->file, event->input.digest, fmt::format("{}: {}", event->file->path.string(), error->what()));
    return;
  }
  review(*event->input.hits, std::get<Reconstruction>(*event->outcome));
  const bool awaits_verdict = check_ != nullptr && !has_passed_a_sample_ && folder_.has_result(event->file->name);
  if (contradiction_ || awaits_verdict) return hold(event, now);
  start_writing(event);
}

void EventLoop::hold(std::shared_ptr<Event> event, Clock::time_point now) {
  if (held_.events.empty()) held_.since = now;
  held_.work +=
      kWorkOfEmptyEvent + EventSampler::work_of(event->input.hits->size(), std::get<Reconstruction>(*event->outcome));
  held_.events.push_back(std::move(event));
}

void EventLoop::start_writing(std::shared_ptr<Event> event) {
  auto writing = writers_.start([this, event] { return write(*event); });
  writing_.emplace_back(std::move(event), std::move(writing));
}

void EventLoop::review(const Hits& hits, Reconstruction& found) {
  if (check_ != nullptr && !contradiction_) {
    check_->add(hits.columns(), found);
    if (check_->has_full_sample()) {
      ask_check();
      if (!contradiction_) unjudged_.clear(), has_passed_a_sample_ = true;
    }
  }
  apply_keep(keep_, found);
}

std::optional<ResultRecord> EventLoop::write(const Event& event) const {
  if (termination_requested()) return std::nullopt;
  return folder_.write(event.file->name, event.input.digest, *event.input.hits,
                       std::get<Reconstruction>(*event.outcome));
}

void EventLoop::settle_write() {
  auto [event, writing] = std::move(writing_.front());
  writing_.pop_front();
  try {
    if (const std::optional<ResultRecord> result = writing.get()) {
      folder_.note_written(event->file->name, *result);
      report_.note_written(event->file->name, *result);
      if (check_ != nullptr) unjudged_.emplace_back(event->file, event->input.digest);
    }
  } catch (const EventError& error) {
    fail(*event->file, event->input.digest, error.what());
  }
}

void EventLoop::fail(const EventFile& file, std::optional<Digest> input, const std::string& error) {
  folder_.note_failed(file.name, input, error);
  report_.note_failed(error);
}

}  // namespace sagitta::cli
