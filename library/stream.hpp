// Many events at once, on this process's devices (Finder::stream) or through a service (Client::stream):
//
//   for (const auto& file : files) {
//     while (!stream.has_room()) use(stream.collect());
//     stream.submit(finder.read(file));
//   }
//   while (stream.pending() > 0) use(stream.collect());
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <vector>

#include "common/event/event.hpp"

namespace sagitta {

class HitBinder;
class Reconstructor;
class ResultReview;

/// An event as it was submitted, and its Reconstruction or EventError.
struct Result {
  std::shared_ptr<const Hits> hits;
  Outcome outcome;
};

/// Gives each event exactly one result, in the order of submission. One thread at a time may use it.
/// Destroying it abandons the pending events.
class [[gnu::visibility("default")]] Stream {
 public:
  /// For Finder and Client.
  Stream(std::shared_ptr<const HitBinder> binder, std::unique_ptr<Reconstructor> reconstructor,
         std::unique_ptr<ResultReview> review);
  Stream(Stream&& other) noexcept;
  Stream& operator=(Stream&& other) noexcept;
  ~Stream();

  /// Whether another event would be worked on soon. Submitting beyond it only takes memory.
  [[nodiscard]] bool has_room() const;
  /// The events whose results have not been collected.
  [[nodiscard]] std::size_t pending() const;

  /// The work on it starts with the next `collect`.
  void submit(Hits hits);
  /// Keeps the place of an event that could not be read, and gives it this result.
  void submit_failure(EventError error);

  /// Returns the next results, which may be none: it also returns when there is room again, and after the timeout.
  /// Throws ServiceError if no service takes events for the client's timeout, and SettingsError if one refuses it.
  /// Once the events contradict the settings, it returns those before and from then on throws SettingsError.
  std::vector<Result> collect(std::chrono::milliseconds timeout = std::chrono::milliseconds(100));
  /// Makes the `collect` that is waiting, or else the next, return at once. Any thread may call it at any time.
  void wake();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sagitta
