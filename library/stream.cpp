#include "library/stream.hpp"

#include <unistd.h>

#include <deque>
#include <optional>

#include "common/event/credit.hpp"
#include "library/result_review.hpp"
#include "library/sorted_event.hpp"

namespace sagitta {
namespace {

/// So much may be finished and wait behind one slow event before the stream stops taking more.
constexpr Load kMostOvertaking{64, std::size_t{16} << 20};

struct Place {
  SortedEvent event{Hits{}};
  std::optional<Outcome> outcome;

  [[nodiscard]] std::size_t weight() const { return weight_of(event.hits()->size()); }
};

}  // namespace

struct Stream::State {
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  State(std::unique_ptr<Reconstructor> devices, std::shared_ptr<ResultReview> last_step)
      : reconstructor(std::move(devices)), review(std::move(last_step)) {}

  /// A forked child has none of the threads that ending the reconstructor would wait for.
  ~State() {
    if (getpid() != process) std::ignore = reconstructor.release();
  }

  void finish(Place& place, Outcome outcome) {
    place.outcome = std::move(outcome);
    finished.add(place.weight());
  }

  [[nodiscard]] bool has_result() const { return !places.empty() && places.front().outcome; }

  std::unique_ptr<Reconstructor> reconstructor;
  std::shared_ptr<ResultReview> review;
  std::optional<SettingsError> contradiction;
  pid_t process = getpid();
  std::deque<Place> places;
  std::uint64_t first_id = 1;
  Load finished;
};

Stream::Stream(std::unique_ptr<Reconstructor> reconstructor, std::shared_ptr<ResultReview> review)
    : state_(std::make_unique<State>(std::move(reconstructor), std::move(review))) {}
Stream::Stream(Stream&& other) noexcept = default;
Stream& Stream::operator=(Stream&& other) noexcept = default;
Stream::~Stream() = default;

bool Stream::has_room() const {
  return state_->reconstructor->has_room() && state_->finished.is_within(kMostOvertaking);
}

std::size_t Stream::pending() const { return state_->places.size(); }

void Stream::submit(Hits hits) {
  try {
    const std::uint64_t id = state_->first_id + pending();
    state_->places.push_back({SortedEvent(std::move(hits))});
    state_->reconstructor->submit(id, state_->places.back().event.hits());
  } catch (const EventError& error) {
    submit_failure(error);
  }
}

void Stream::submit_failure(EventError error) { state_->finish(state_->places.emplace_back(), std::move(error)); }

std::vector<Result> Stream::collect(std::chrono::milliseconds timeout) {
  State& state = *state_;
  if (state.contradiction) throw SettingsError(*state.contradiction);
  if (state.has_result()) timeout = {};
  for (Answer& answer : state.reconstructor->collect(timeout))
    state.finish(state.places[answer.id - state.first_id], std::move(answer.outcome));
  std::vector<Result> results;
  for (; state.has_result(); state.places.pop_front(), ++state.first_id) {
    Place& place = state.places.front();
    state.finished.remove(place.weight());
    Result result = place.event.result(*std::move(place.outcome));
    try {
      if (state.review) state.review->apply(result);
    } catch (const SettingsError& error) {
      state.contradiction = error;
      if (results.empty()) throw;
      break;  // the event stays pending, so the caller comes back for the error
    }
    results.push_back(std::move(result));
  }
  return results;
}

void Stream::wake() { state_->reconstructor->wake(); }

}  // namespace sagitta
