#include "library/sorted_event.hpp"

#include "common/event/hit_order.hpp"

namespace sagitta {

SortedEvent::SortedEvent(Hits hits, const HitBinder& binder)
    : given_(std::make_shared<const Hits>(std::move(hits))), given_position_(order_by_id(*given_)) {
  sorted_ = binder.bind(given_position_.empty() ? given_
                                                : std::make_shared<const Hits>(rearranged(*given_, given_position_)));
}

Result SortedEvent::result(Outcome outcome) const {
  if (auto* found = std::get_if<Reconstruction>(&outcome); found != nullptr && !given_position_.empty()) {
    for (std::int32_t& hit : found->track_hits) hit = given_position_[hit];
  }
  return {given_, std::move(outcome)};
}

}  // namespace sagitta
