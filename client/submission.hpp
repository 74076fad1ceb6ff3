#pragma once

#include <memory>
#include <vector>

#include "client/connection.hpp"
#include "client/slot_pool.hpp"
#include "common/event/event_batch.hpp"
#include "common/system/copy_threads.hpp"

namespace sagitta::client {

/// The events of one `submit` message.
class Submission {
 public:
  /// With a lease the hits go into its slot, and else into a frame. Both must last until `send`.
  void add(std::uint64_t id, const SharedHits& hits, const SlotPool::Lease* lease, bool is_suspect);
  /// Whether it gains nothing by growing, while its first event waits for its last.
  [[nodiscard]] bool is_full() const;
  [[nodiscard]] bool is_empty() const { return !request_.has_submit(); }
  /// Leaves it empty.
  void send(Connection& connection, CopyThreads& threads);

 private:
  proto::Request request_;
  Payload payload_;
  std::vector<std::pair<HitColumns, char*>> copies_;  ///< into slots
  std::size_t bytes_in_frames_ = 0, bytes_in_slots_ = 0;
};

}  // namespace sagitta::client
