// The way of every event, for the command line, the C++ library and Python:
//
//     source -> reconstructor (devices or a service) -> review (the settings check and `keep`) -> sink
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <unordered_map>

#include "common/event/flow_control.hpp"
#include "common/event/reconstructor.hpp"
#include "common/system/wakeup.hpp"
#include "io/event_stream.hpp"
#include "library/result_review.hpp"

namespace sagitta {

/// Hands each event that the sink wants to it exactly once, with a result or an error. One thread at a time may use it.
class EventLoop {
 public:
  struct Config {
    int repeat = 1;            ///< each event is reconstructed so many times, for timing
    bool keeps_order = false;  ///< else results are reviewed and handed on as they come
    std::function<void(Clock::time_point submitted, Clock::time_point answered)> on_answer;  ///< may be empty
  };

  /// The three must outlive it.
  EventLoop(Reconstructor& reconstructor, ResultReview& review, ResultSink& sink, Config config)
      : reconstructor_(reconstructor), review_(review), sink_(sink), config_(std::move(config)) {}

  /// Whether another event would be worked on soon.
  [[nodiscard]] bool has_room() const;
  /// Whether it waits for no answer.
  [[nodiscard]] bool is_idle() const { return submissions_.empty(); }

  /// Starts the source's events while there is room, and they do not contradict the settings. Returns whether it has
  /// more to start.
  bool pull(EventSource& source);
  /// Starts an event whether or not there is room, for a caller that is its own source. `repeat` must be 1.
  void push(InputEvent event);
  /// Waits as Reconstructor::collect does, and hands on the results. Throws what that throws.
  void collect(std::chrono::milliseconds timeout);

 private:
  struct Work {
    InputEvent event;
    int submitted = 0;
    int answered = 0;
    std::optional<EventResult> result;
    bool is_finished = false;
  };

  struct Submission {
    std::shared_ptr<Work> work;
    Clock::time_point time;
  };

  void submit_next();
  void finish(Work& work);
  void hand_on(Work& work);

  Reconstructor& reconstructor_;
  ResultReview& review_;
  ResultSink& sink_;
  Config config_;
  std::shared_ptr<Work> submitting_;  ///< the event that has repeats left
  std::uint64_t next_id_ = 1;
  std::unordered_map<std::uint64_t, Submission> submissions_;
  std::deque<std::shared_ptr<Work>> in_order_;
  Load overtaking_;  ///< finished, and waiting for an earlier event
};

}  // namespace sagitta
