#include "library/event_loop.hpp"

namespace sagitta {
namespace {

/// So much may be finished and wait behind one slow event before no more is started.
constexpr Load kMostOvertaking{64, std::size_t{16} << 20};
/// Skipped and unreadable events take no room. After so many, the caller gets its turn to collect and show progress.
constexpr std::uint64_t kMostUnsubmitted = 64;

}  // namespace

bool EventLoop::has_room() const {
  return reconstructor_.has_room() && sink_.has_room() && overtaking_.is_within(kMostOvertaking);
}

bool EventLoop::pull(EventSource& source) {
  for (std::uint64_t taken = 0, first_id = next_id_; has_room() && !review_.contradiction();) {
    if (taken >= next_id_ - first_id + kMostUnsubmitted) {
      reconstructor_.wake();
      break;
    }
    if (submitting_) {
      submit_next();
    } else if (std::optional<InputEvent> event = source.next()) {
      ++taken;
      push(*std::move(event));
    } else {
      break;
    }
  }
  return submitting_ || !source.is_exhausted();
}

void EventLoop::push(InputEvent event) {
  if (!event.error && !sink_.wants(event)) return;
  const auto work = std::make_shared<Work>(Work{std::move(event)});
  if (config_.keeps_order) in_order_.push_back(work);
  if (work->event.error) {
    work->result.emplace(*work->event.error);
    return finish(*work);
  }
  submitting_ = work;
  submit_next();
}

void EventLoop::submit_next() {
  submissions_[next_id_] = {submitting_, Clock::now()};
  reconstructor_.submit(next_id_++, submitting_->event.hits);
  if (++submitting_->submitted == config_.repeat) submitting_.reset();
}

void EventLoop::collect(std::chrono::milliseconds timeout) {
  for (Answer& answer : reconstructor_.collect(timeout)) {
    const auto [work, time] = std::move(submissions_.extract(answer.id).mapped());
    if (config_.on_answer) config_.on_answer(time, Clock::now());
    if (!work->result || answer.result.error()) work->result = std::move(answer.result);
    if (++work->answered == config_.repeat) finish(*work);
  }
}

void EventLoop::finish(Work& work) {
  if (!config_.keeps_order) return hand_on(work);
  work.is_finished = true;
  overtaking_.add(weight_of(work.event.hits));
  for (; !in_order_.empty() && in_order_.front()->is_finished; in_order_.pop_front()) {
    overtaking_.remove(weight_of(in_order_.front()->event.hits));
    hand_on(*in_order_.front());
  }
}

void EventLoop::hand_on(Work& work) {
  review_.apply(work.event.hits, *work.result);
  sink_.take(std::move(work.event), *std::move(work.result));
}

}  // namespace sagitta
