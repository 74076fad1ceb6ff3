#pragma once

#include <optional>
#include <vector>

#include "common/event/shared_bytes.hpp"

namespace sagitta {

/// The bytes that follow a message's header: events, or results, one after another. They stay where they are, in
/// frames that each hold whole items. The header tells the items' sizes.
class Payload {
 public:
  /// An item that follows the last one in memory joins its frame.
  void append(SharedBytes bytes);
  /// The frames to send. Runs of small ones are copied into one, which costs less than sending each.
  [[nodiscard]] std::vector<SharedBytes> frames() const;

  /// The next item. Nothing if the frame at hand has not so much left.
  std::optional<SharedBytes> take(std::size_t size);
  /// Whether there is nothing to take.
  [[nodiscard]] bool is_empty() const { return next_ == frames_.size(); }

 private:
  std::vector<SharedBytes> frames_;
  std::size_t next_ = 0;
};

}  // namespace sagitta
