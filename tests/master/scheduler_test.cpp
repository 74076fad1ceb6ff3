#include "master/scheduler.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <set>

namespace sagitta::master {
namespace {

constexpr std::size_t kWeight = 1024;

TEST(Scheduler, StreamThatFillsAWorkerKeepsNoOtherOut) {
  Scheduler scheduler;
  scheduler.set_ready(0, {3, 1});
  for (const StreamId stream : {1, 2}) {
    scheduler.open(stream);
    for (Ticket ticket = 0; ticket < 50; ++ticket) scheduler.submit(stream, 100 * stream + ticket, kWeight);
    EXPECT_EQ(scheduler.assign().size(), 3);
  }
  EXPECT_EQ(scheduler.close(1).size(), 50);
  EXPECT_EQ(scheduler.events_held(0), 3);
  EXPECT_FALSE(scheduler.finish(0, 100));
  EXPECT_TRUE(scheduler.assign().empty());
}

TEST(Scheduler, ClientsSuspectsKeepOutOnlyEachOther) {
  Scheduler scheduler;
  scheduler.set_ready(0, {2, 1});
  for (const StreamId stream : {0, 1, 2}) scheduler.open(stream);
  for (const Ticket ticket : {100, 201, 102}) scheduler.submit(ticket / 100, ticket, kWeight, true);
  const auto expect_only = [&](Ticket ticket) {
    const auto assignments = scheduler.assign();
    ASSERT_EQ(assignments.size(), 1);
    EXPECT_EQ(assignments[0].ticket, ticket);
  };
  expect_only(100);
  for (Ticket ticket = 0; ticket < 10; ++ticket) {
    scheduler.submit(0, ticket, kWeight);
    expect_only(ticket);
    scheduler.finish(0, ticket);
  }
  scheduler.finish(0, 100);
  expect_only(102);
}

TEST(Scheduler, ClientsSuspectRunsAloneOnceAWorkerIsLostWithIt) {
  Scheduler scheduler;
  scheduler.set_ready(0, {2, 1});
  for (const StreamId stream : {0, 1}) scheduler.open(stream);
  scheduler.submit(1, 1, kWeight, true);
  scheduler.assign();
  scheduler.lose(0);
  scheduler.set_ready(0, {2, 1});
  EXPECT_EQ(scheduler.assign().size(), 1);
  scheduler.submit(0, 2, kWeight);
  EXPECT_TRUE(scheduler.assign().empty());
  scheduler.finish(0, 1);
  EXPECT_EQ(scheduler.assign().size(), 1);
}

TEST(Scheduler, EventThatKillsWorkersFailsAndItsNeighboursDoNot) {
  constexpr Ticket kPoison = 3;
  Scheduler scheduler;
  for (int worker = 0; worker < 6; ++worker) scheduler.set_ready(worker, {4, 1});
  scheduler.open(1);
  for (Ticket ticket = 0; ticket < 100; ++ticket) scheduler.submit(1, ticket, kWeight);
  std::vector<Ticket> failed;
  int done = 0;
  int losses = 0;
  for (auto assignments = scheduler.assign(); !assignments.empty(); assignments = scheduler.assign()) {
    if (const auto poison = std::ranges::find(assignments, kPoison, &Scheduler::Assignment::ticket);
        poison != assignments.end()) {
      std::ranges::copy(scheduler.lose(poison->worker).failed, std::back_inserter(failed));
      ++losses;
    }
    for (const auto& [worker, ticket] : assignments) done += scheduler.finish(worker, ticket) ? 1 : 0;
  }
  EXPECT_EQ(failed, std::vector{kPoison});
  EXPECT_EQ(done, 99);
  EXPECT_EQ(losses, Scheduler::kLossesToFail);
}

TEST(Scheduler, WhateverHappensEachEventEndsOnceAndCreditsHold) {
  EXPECT_TRUE(rc::check([](const std::vector<std::uint16_t>& moves) {
    constexpr int kWorkers = 3;
    constexpr std::size_t kCredit = 2;
    Scheduler scheduler;
    for (StreamId stream = 0; stream < 2; ++stream) scheduler.open(stream);
    std::array<std::set<Ticket>, kWorkers> held;
    std::multiset<Ticket> ended;
    Ticket submitted = 0;
    std::map<Ticket, int> stream_of;
    const auto finish_one = [&](int worker) {
      if (held[worker].empty()) return;
      RC_ASSERT(scheduler.finish(worker, *held[worker].begin()));
      RC_ASSERT(!scheduler.finish(worker, *held[worker].begin()));
      ended.insert(held[worker].extract(held[worker].begin()).value());
    };
    const auto assign = [&] {
      for (const auto& [worker, ticket] : scheduler.assign()) {
        RC_ASSERT(held[worker].insert(ticket).second);
        const int stream = stream_of[ticket];
        const auto is_of_stream = [&](Ticket other) { return stream_of[other] == stream; };
        RC_ASSERT(static_cast<std::size_t>(std::ranges::count_if(held[worker], is_of_stream)) <= kCredit);
      }
    };
    for (const int move : moves) {
      const int worker = move / 5 % kWorkers;
      if (move % 5 < 2) stream_of[submitted] = move % 5;
      if (move % 5 < 2) scheduler.submit(move % 5, submitted++, kWeight * (1 + move / 16 % 9), move % 7 == 0);
      if (move % 5 == 2) finish_one(worker);
      if (move % 5 == 3) scheduler.set_ready(worker, {kCredit, 1});
      if (move % 5 == 4) {
        for (const Ticket ticket : scheduler.lose(worker).failed) ended.insert(ticket);
        held[worker].clear();
      }
      assign();
    }
    scheduler.set_ready(0, {kCredit, 1});
    for (Ticket turn = 0; turn < kWorkers * (submitted + 1); ++turn)
      assign(), finish_one(static_cast<int>(turn % kWorkers));
    RC_ASSERT(ended.size() == submitted && std::set(ended.begin(), ended.end()).size() == submitted);
  }));
}

}  // namespace
}  // namespace sagitta::master
