#include "common/wire/shared_memory.hpp"

#include <gtest/gtest.h>

#include <future>
#include <random>

#include "client/slot_pool.hpp"
#include "common/system/detached.hpp"

namespace sagitta::testing {
namespace {

class StreamMemory : public ::testing::Test {
 protected:
  std::shared_ptr<SharedMemory> fetch(const proto::Memory& offer) {
    auto fetching = std::async(std::launch::async, SharedMemory::fetch, offer);
    while (!has_finished(fetching)) server_.answer_requests();
    return fetching.get();
  }

  MemoryServer server_;
  proto::Memory offer_;
  std::shared_ptr<SharedMemory> memory_ = server_.create(std::size_t{1} << 20, offer_);
};

TEST_F(StreamMemory, IsSharedWithWhoeverHasTheOfferAndCannotBeCutShort) {
  const auto mapped = fetch(offer_);
  ASSERT_NE(mapped, nullptr);
  *mapped->bytes({1000, 1}).data = 'x';
  EXPECT_EQ(memory_->bytes({1000, 1}).view, "x");
  EXPECT_NE(ftruncate(mapped->file(), 0), 0);
}

TEST_F(StreamMemory, IsNotGivenWithoutItsSecretOrAfterItsStream) {
  proto::Memory guess = offer_;
  guess.set_secret(offer_.secret() + 1);
  EXPECT_EQ(fetch(guess), nullptr);
  memory_.reset();
  EXPECT_EQ(fetch(offer_), nullptr);
}

TEST_F(StreamMemory, IsNotTakenFromAnotherHostOrAsAnotherFile) {
  proto::Memory other = offer_;
  other.set_inode(offer_.inode() + 1);
  EXPECT_EQ(fetch(other), nullptr);
  offer_.set_host("elsewhere");
  EXPECT_EQ(fetch(offer_), nullptr);
}

TEST_F(StreamMemory, SlotsNeverOverlapAndAllComeBack) {
  const auto pool = std::make_shared<client::SlotPool>(memory_->bytes({0, memory_->size()}));
  std::map<std::size_t, std::shared_ptr<client::SlotPool::Lease>> held;
  std::mt19937 random(1);
  int refusals = 0;
  for (int step = 0; step < 5000; ++step) {
    if (random() % 5 < 2 && !held.empty()) held.erase(std::next(held.begin(), std::ssize(held) / 2));
    const std::size_t bytes = random() % 20'000;
    if (const auto lease = pool->lease(bytes)) {
      ASSERT_TRUE(memory_->holds(lease->slot()) && lease->slot().size >= 3 * bytes);
      ASSERT_TRUE(held.emplace(lease->slot().offset, lease).second);
    } else {
      ++refusals;
    }
    std::size_t end = 0;
    for (const auto& [offset, lease] : held) ASSERT_GE(offset, std::exchange(end, offset + lease->slot().size));
  }
  EXPECT_GT(refusals, 0);
  held.clear();
  EXPECT_NE(pool->lease(memory_->size() / 3 - 1024), nullptr);
}

TEST_F(StreamMemory, TheLowestSlotIsUsedAgainUnlessItIsSpent) {
  const auto pool = std::make_shared<client::SlotPool>(memory_->bytes({0, memory_->size()}));
  for (int turn = 0; turn < 2; ++turn) EXPECT_EQ(pool->lease(1000)->slot().offset, 0);
  pool->lease(1000)->spend();
  EXPECT_GT(pool->lease(1000)->slot().offset, 0);
}

}  // namespace
}  // namespace sagitta::testing
