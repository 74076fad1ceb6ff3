#include "cli/folder_sink.hpp"

#include <fmt/core.h>

#include <utility>

#include "common/event/sampling.hpp"
#include "common/system/detached.hpp"
#include "common/system/signals.hpp"

namespace sagitta::cli {
namespace {

/// Held results are judged on the evidence so far once they have waited so long, as those of a slow stream do, or
/// have grown so large, as those that add nothing to the sample may.
constexpr std::chrono::seconds kLongestHold{3};
constexpr std::int64_t kMostHeldWork = 4 * EventSampler::kFullSample;
constexpr std::int64_t kWorkOfEmptyEvent = 20;  // its memory, in hits

}  // namespace

bool FolderSink::has_room() const { return !stop_requested() && writing_.size() < most_writing_; }

bool FolderSink::wants(const InputEvent& event) {
  // The verdict on these hits and settings stands, though the events that are left might be too few to give it.
  if (const auto failure = folder_.failure_to_resume(event.name, *event.digest)) review_.resume(*failure);
  if (review_.contradiction()) return false;
  if (event.has_result) {
    report_.note_kept(event.name, folder_.note_kept(event.name));
    return false;
  }
  folder_.note_started(event.name, *event.digest);
  return true;
}

void FolderSink::take(InputEvent event, EventResult result) {
  if (const auto& error = result.error())
    return fail(event, event.error ? error->what() : fmt::format("{}: {}", event.origin, error->what()));
  if (std::exchange(samples_passed_, review_.samples_passed()) != review_.samples_passed()) {
    release_held();
    unjudged_.clear();
  }
  const bool awaits_verdict = review_.is_checking() && samples_passed_ == 0 && folder_.has_result(event.name);
  auto finished = std::make_shared<const Finished>(Finished{std::move(event), std::move(result)});
  if (review_.contradiction() || awaits_verdict) return hold(std::move(finished));
  start_writing(std::move(finished));
}

void FolderSink::poll(Clock::time_point now) {
  while (!writing_.empty() && has_finished(writing_.front().second)) record_first_write();
  if (!held_.events.empty() && (now - held_.since > kLongestHold || held_.work > kMostHeldWork) && review_.judge())
    release_held();
}

void FolderSink::finish() {
  if (review_.judge()) release_held();
  while (!writing_.empty()) record_first_write();
  const std::optional<std::string>& contradiction = review_.contradiction();
  if (!contradiction) return;
  for (const auto& [name, digest] : unjudged_) folder_.note_contradicted(name, digest, *contradiction, true);
  for (const auto& held : held_.events)
    folder_.note_contradicted(held->event.name, *held->event.digest, *contradiction, false);
  report_.note_contradicted(unjudged_.size(), held_.events.size());
  throw SettingsError(*contradiction);
}

void FolderSink::hold(std::shared_ptr<const Finished> finished) {
  if (held_.events.empty()) held_.since = Clock::now();
  held_.work += kWorkOfEmptyEvent + EventSampler::work_of(finished->event.hits.size(), finished->result.columns());
  held_.events.push_back(std::move(finished));
}

void FolderSink::release_held() {
  for (auto& finished : std::exchange(held_, {}).events) start_writing(std::move(finished));
}

void FolderSink::start_writing(std::shared_ptr<const Finished> finished) {
  auto writing = writers_.start([this, finished]() -> std::optional<ResultRecord> {
    if (termination_requested()) return std::nullopt;
    const InputEvent& event = finished->event;
    return folder_.write(event.name, *event.digest, event.ids, finished->result.columns());
  });
  writing_.emplace_back(std::move(finished), std::move(writing));
}

void FolderSink::record_first_write() {
  auto [finished, writing] = std::move(writing_.front());
  writing_.pop_front();
  const InputEvent& event = finished->event;
  try {
    if (const std::optional<ResultRecord> result = writing.get()) {
      folder_.note_written(event.name, *result);
      report_.note_written(event.name, *result);
      if (review_.is_checking()) unjudged_.emplace_back(event.name, *event.digest);
    }
  } catch (const EventError& error) {
    fail(event, error.what());
  }
}

void FolderSink::fail(const InputEvent& event, const std::string& error) {
  folder_.note_failed(event.name, event.error ? std::nullopt : event.digest, error);
  report_.note_failed(error);
}

}  // namespace sagitta::cli
