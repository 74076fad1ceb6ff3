#include "library/stream.hpp"

#include <unistd.h>

#include <deque>
#include <utility>

#include "library/event_loop.hpp"
#include "library/sorted_event.hpp"

namespace sagitta {
namespace {

/// Errors of reading need no device, and would otherwise pile up.
constexpr std::size_t kMostUncollected = 4096;

}  // namespace

/// The caller is the loop's source, and this its sink.
struct Stream::State : ResultSink {
  State(std::shared_ptr<const HitBinder> first_step, std::unique_ptr<Reconstructor> devices,
        std::unique_ptr<ResultReview> last_step)
      : binder(std::move(first_step)), reconstructor(std::move(devices)), review(std::move(last_step)) {}

  /// A forked child has none of the threads that ending the reconstructor would wait for.
  ~State() override {
    if (getpid() != process) std::ignore = reconstructor.release();
  }

  /// From a contradiction on, events stay pending, so that the caller comes back for the error.
  void take(InputEvent /*event*/, EventResult result) override {
    if (review->contradiction()) return;
    results.push_back(events.front().result(std::move(result).take_outcome()));
    events.pop_front();
  }

  std::shared_ptr<const HitBinder> binder;
  std::unique_ptr<Reconstructor> reconstructor;
  std::unique_ptr<ResultReview> review;
  EventLoop loop{*reconstructor, *review, *this, {.keeps_order = true}};
  pid_t process = getpid();
  std::deque<SortedEvent> events;  ///< that have no result yet
  std::vector<Result> results;     ///< that have not been collected
};

Stream::Stream(std::shared_ptr<const HitBinder> binder, std::unique_ptr<Reconstructor> reconstructor,
               std::unique_ptr<ResultReview> review)
    : state_(std::make_unique<State>(std::move(binder), std::move(reconstructor), std::move(review))) {}
Stream::Stream(Stream&& other) noexcept = default;
Stream& Stream::operator=(Stream&& other) noexcept = default;
Stream::~Stream() = default;

bool Stream::has_room() const { return state_->results.size() < kMostUncollected && state_->loop.has_room(); }

std::size_t Stream::pending() const { return state_->events.size() + state_->results.size(); }

void Stream::submit(Hits hits) {
  try {
    state_->events.emplace_back(std::move(hits), *state_->binder);
  } catch (const EventError& error) {
    return submit_failure(error);
  }
  state_->loop.push({.hits = state_->events.back().hits()});
}

void Stream::submit_failure(EventError error) {
  state_->events.emplace_back();
  state_->loop.push({.error = std::move(error)});
}

std::vector<Result> Stream::collect(std::chrono::milliseconds timeout) {
  const std::optional<std::string>& contradiction = state_->review->contradiction();
  if (!contradiction) state_->loop.collect(state_->results.empty() ? timeout : std::chrono::milliseconds{});
  if (contradiction && state_->results.empty()) throw SettingsError(*contradiction);
  return std::exchange(state_->results, {});
}

void Stream::wake() { state_->reconstructor->wake(); }

}  // namespace sagitta
