#include "client/slot_pool.hpp"

#include <sys/mman.h>

#include <algorithm>

namespace sagitta::client {

SlotPool::Lease::~Lease() {
  if (!is_spent_) pool_->release(slot_);
}

std::shared_ptr<SlotPool::Lease> SlotPool::lease(std::size_t hit_bytes) {
  // If every hit is on a track of five, the result is twice the event. No two slots share a cache line.
  constexpr std::size_t kLine = 64;
  const std::size_t size = (3 * hit_bytes / kLine + 16) * kLine;
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(free_, [&](const auto& gap) { return gap.second >= size; });
  if (found == free_.end()) return nullptr;
  auto lease = std::make_shared<Lease>(shared_from_this(), Slot{found->first, size});
  if (found->first >= used_) {
    // Pages are made faster all at once than one by one. Before Linux 5.14 this fails, and does no harm.
    const std::size_t start = found->first - found->first % sysconf(_SC_PAGESIZE);
    madvise(memory_.data + start, found->first + hit_bytes - start, MADV_POPULATE_WRITE);
    used_ = found->first + size;
  }
  auto gap = free_.extract(found);
  gap.key() += size;
  gap.mapped() -= size;
  if (gap.mapped() > 0) free_.insert(std::move(gap));
  return lease;
}

void SlotPool::release(Slot slot) {
  const std::scoped_lock lock(mutex_);
  if (const auto after = free_.extract(slot.offset + slot.size)) slot.size += after.mapped();
  if (auto before = free_.lower_bound(slot.offset); before != free_.begin()) {
    if (--before; before->first + before->second == slot.offset) {
      before->second += slot.size;
      return;
    }
  }
  free_.emplace(slot.offset, slot.size);
}

}  // namespace sagitta::client
