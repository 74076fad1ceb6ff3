#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "common/wire/shared_memory.hpp"

namespace sagitta::client {

/// Divides a stream's shared memory into slots. It gives the lowest that is free, so that few pages are ever used.
class SlotPool : public std::enable_shared_from_this<SlotPool> {
 public:
  /// A slot is free again once its lease has ended, on whichever thread.
  class Lease {
   public:
    Lease(std::shared_ptr<SlotPool> pool, Slot slot) : pool_(std::move(pool)), slot_(slot) {}
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    Lease(Lease&&) = delete;
    Lease& operator=(Lease&&) = delete;
    ~Lease();

    [[nodiscard]] Slot slot() const { return slot_; }
    [[nodiscard]] char* data() const { return pool_->memory_.data + slot_.offset; }
    /// The slot will never be free again.
    void spend() { is_spent_ = true; }

   private:
    std::shared_ptr<SlotPool> pool_;
    Slot slot_;
    bool is_spent_ = false;
  };

  explicit SlotPool(WritableBytes memory) : memory_(std::move(memory)), free_{{0, memory_.view.size()}} {}

  /// A slot for so many bytes of hits and nearly any result of them. Null if there is none.
  std::shared_ptr<Lease> lease(std::size_t hit_bytes);

 private:
  void release(Slot slot);

  WritableBytes memory_;
  std::mutex mutex_;
  std::size_t used_ = 0;                     ///< no slot has been beyond
  std::map<std::size_t, std::size_t> free_;  ///< each gap's size by its offset
};

}  // namespace sagitta::client
