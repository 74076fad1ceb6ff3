#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

#include "common/event/event_batch.hpp"
#include "common/event/result_columns.hpp"

namespace sagitta {

/// A result with the number that its event was submitted under.
struct Answer {
  std::uint64_t id;
  EventResult result;
};

/// Takes a stream of events and answers each exactly once, in any order: this process's devices, or a service.
class Reconstructor {
 public:
  Reconstructor() = default;
  Reconstructor(const Reconstructor&) = delete;
  Reconstructor& operator=(const Reconstructor&) = delete;
  Reconstructor(Reconstructor&&) = delete;
  Reconstructor& operator=(Reconstructor&&) = delete;
  virtual ~Reconstructor() = default;

  /// Whether another event would be worked on soon. Submitting beyond it only makes events wait.
  [[nodiscard]] virtual bool has_room() const = 0;
  virtual void submit(std::uint64_t id, SharedHits hits) = 0;
  /// Sends what was submitted, and waits for answers, for the timeout or for `wake`.
  /// Throws ServiceError and SettingsError.
  virtual std::vector<Answer> collect(std::chrono::milliseconds timeout) = 0;
  /// May be called from any thread.
  virtual void wake() = 0;
};

}  // namespace sagitta
