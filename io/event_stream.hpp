// The two ends of the event loop. A format of input is an EventSource, and one of output a ResultSink.
#pragma once

#include <optional>
#include <string>

#include "common/event/event_batch.hpp"
#include "common/event/result_columns.hpp"

namespace sagitta {

struct InputEvent {
  SharedHits hits;
  HitIds ids;                           ///< the hits' owner keeps them alive too
  std::string name;                     ///< that its results go by
  std::string origin;                   ///< for messages, such as its file's path
  std::optional<std::uint64_t> digest;  ///< of its hits
  bool has_result = false;              ///< from an earlier run
  std::optional<EventError> error;      ///< if it could not be read
};

class EventSource {
 public:
  EventSource() = default;
  EventSource(const EventSource&) = delete;
  EventSource& operator=(const EventSource&) = delete;
  virtual ~EventSource() = default;

  /// Never waits: nothing means none yet, unless it is exhausted.
  virtual std::optional<InputEvent> next() = 0;
  [[nodiscard]] virtual bool is_exhausted() const = 0;
};

class ResultSink {
 public:
  ResultSink() = default;
  ResultSink(const ResultSink&) = delete;
  ResultSink& operator=(const ResultSink&) = delete;
  virtual ~ResultSink() = default;

  /// While it is false, no event is started.
  [[nodiscard]] virtual bool has_room() const { return true; }
  /// Asked once, before an event that was read is started. One that is not wanted gets no result.
  virtual bool wants(const InputEvent& /*event*/) { return true; }
  virtual void take(InputEvent event, EventResult result) = 0;
};

}  // namespace sagitta
