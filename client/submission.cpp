#include "client/submission.hpp"

#include "common/wire/event_message.hpp"

namespace sagitta::client {

void Submission::add(std::uint64_t id, const SharedHits& hits, const SlotPool::Lease* lease, bool is_suspect) {
  WireEvent event{id, shape_of(hits)};
  if (lease != nullptr) {
    event.slot = lease->slot();
    copies_.emplace_back(static_cast<const HitColumns&>(hits), lease->data());
  } else {
    event.bytes = packed(hits);
  }
  (lease != nullptr ? bytes_in_slots_ : bytes_in_frames_) += weight_of(event.shape);
  put(std::move(event), *request_.mutable_submit(), payload_);
  request_.mutable_submit()->set_suspect(is_suspect);
}

bool Submission::is_full() const {
  // Slots are filled by several threads at once.
  return bytes_in_frames_ >= std::size_t{256} << 10 || bytes_in_slots_ >= std::size_t{8} << 20;
}

void Submission::send(Connection& connection, CopyThreads& threads) {
  threads.for_each(copies_.size(), bytes_in_slots_,
                   [&](std::size_t index) { pack(copies_[index].first, copies_[index].second); });
  connection.send(request_, payload_);
  *this = {};
}

}  // namespace sagitta::client
