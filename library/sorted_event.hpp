#pragma once

#include <memory>
#include <vector>

#include "common/detector/hit_binder.hpp"
#include "common/event/event_batch.hpp"
#include "library/stream.hpp"

namespace sagitta {

/// A caller's hits in the order in which the command line would take them, and the way back.
class SortedEvent {
 public:
  SortedEvent() = default;
  /// Throws EventError.
  SortedEvent(Hits hits, const HitBinder& binder);

  [[nodiscard]] const Hits& given() const { return *given_; }
  [[nodiscard]] const SharedHits& hits() const { return sorted_; }
  /// Turns the outcome of `hits()` into that of the caller's.
  [[nodiscard]] Result result(Outcome outcome) const;

 private:
  std::shared_ptr<const Hits> given_ = std::make_shared<const Hits>();
  SharedHits sorted_;
  std::vector<std::int32_t> given_position_;  ///< empty if the two are one
};

}  // namespace sagitta
