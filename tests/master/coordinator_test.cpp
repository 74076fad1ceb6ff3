#include <gtest/gtest.h>

#include "common/event/limits.hpp"
#include "tests/master/rig.hpp"

namespace sagitta::testing {
namespace {

using namespace std::chrono_literals;
using Cause = proto::Refusal;

class Coordinator : public ::testing::Test, public Rig {
 protected:
  void tell(const std::string& peer, const proto::Request& request, bool may_stop = false) {
    coordinator.on_request({peer, request.SerializeAsString(), {}, may_stop}, now);
    finish_openings();
  }
  std::optional<Cause::Cause> refusal_of(const std::string& peer) {
    const proto::Reply& last = replies[peer].back();
    return last.has_refusal() ? std::optional(last.refusal().cause()) : std::nullopt;
  }
  proto::Status status() {
    proto::Request request = opening();
    request.mutable_status();
    tell("watcher", request);
    return replies["watcher"].back().status();
  }
};

TEST_F(Coordinator, RefusesWhatItCannotTake) {
  tell("a", submission(1));
  EXPECT_EQ(refusal_of("a"), Cause::NO_STREAM);
  tell("a", opening("/etc/passwd"));
  EXPECT_EQ(refusal_of("a"), Cause::BAD_SETTINGS);
  tell("a", opening());
  proto::Request lying = submission(1);
  lying.mutable_submit()->set_hit_counts(0, 1000);
  tell("a", lying);
  EXPECT_EQ(refusal_of("a"), Cause::MALFORMED);
  lying.mutable_stop();
  tell("a", lying);
  EXPECT_EQ(refusal_of("a"), Cause::FORBIDDEN);
  for (std::size_t stream = 0; stream <= limits::kStreams; ++stream) tell(std::to_string(stream), opening());
  EXPECT_EQ(refusal_of(std::to_string(limits::kStreams)), Cause::BUSY);
}

/// One event of ten hits.
proto::Request submission_in(Slot slot) {
  proto::Request request = opening();
  Payload none;
  put({0, {.hits = 10}, slot}, *request.mutable_submit(), none);
  return request;
}

TEST_F(Coordinator, OffersMemoryOnlyOnItsHostAndToEachStreamItsOwn) {
  proto::Request distant = opening_with_memory();
  distant.mutable_open()->set_host("elsewhere");
  tell("distant", distant);
  tell("simple", opening());
  for (const char* peer : {"a", "b"}) tell(peer, opening_with_memory());
  const auto opened = [&](const char* peer) { return replies[peer].back().opened(); };
  EXPECT_FALSE(opened("distant").has_memory() || opened("simple").has_memory());
  EXPECT_NE(opened("a").memory().inode(), opened("b").memory().inode());
  EXPECT_NE(opened("a").memory().secret(), opened("b").memory().secret());
}

TEST_F(Coordinator, RefusesSlotsThatAreNotWithinTheStreamsMemory) {
  constexpr std::size_t kEnd = std::numeric_limits<std::size_t>::max();
  for (const Slot slot : {Slot{2, 200}, {0, 119}, {std::size_t{1} << 40, 200}, {kEnd - 3, 200}, {4, kEnd}}) {
    tell("a", opening_with_memory());
    tell("a", submission_in(slot));
    EXPECT_EQ(refusal_of("a"), Cause::MALFORMED) << slot.offset << ' ' << slot.size;
  }
  tell("a", opening());
  tell("a", submission_in({0, 200}));
  EXPECT_EQ(refusal_of("a"), Cause::MALFORMED);
}

TEST_F(Coordinator, PassesOnSlotsOnceTheWorkerHasTheMemory) {
  tell("a", opening_with_memory());
  for (const int expected : {0, 1}) {
    tell("a", submission_in({0, 200}));
    pass(1ms);
    EXPECT_EQ(events_in_slots, expected);
    EXPECT_TRUE(replies["a"].back().results().results(0).has_tracks());
    EXPECT_FALSE(replies["a"].back().results().results(0).slot_spent());
  }
  EXPECT_TRUE(status().streams(0).shared_memory());
}

TEST_F(Coordinator, SlotThatALostWorkerHadIsSpent) {
  tell("a", opening_with_memory());
  tell("a", submission_in({0, 200}));
  coordinator.advance(now);
  coordinator.advance(now += 4s);
  for (int turn = 0; turn < 2; ++turn) pass(1ms);
  ASSERT_EQ(replies["a"].size(), 2);
  EXPECT_TRUE(replies["a"].back().results().results(0).slot_spent());
}

TEST_F(Coordinator, RefusesAFeederThatWasSentByAnotherStartOfTheService) {
  proto::Request request = opening();
  tell("a", request);
  request.mutable_open()->set_service(replies["a"].back().opened().service());
  tell("b", request);
  EXPECT_EQ(refusal_of("b"), std::nullopt);
  request.mutable_open()->set_service(request.open().service() ^ 2);
  tell("c", request);
  EXPECT_EQ(refusal_of("c"), Cause::NO_STREAM);
}

TEST_F(Coordinator, ClientThatNeverReadsGetsNoCreditBackAndExpires) {
  for (const char* peer : {"deaf", "greedy"}) {
    tell(peer, opening());
    delivery[peer] = master::Delivery::kFull;
    tell(peer, submission(static_cast<int>(replies[peer].back().opened().events())));
  }
  for (int turn = 0; turn < 10; ++turn) pass(1s);
  EXPECT_EQ(status().streams_size(), 2);
  tell("greedy", submission(1));
  EXPECT_EQ(status().streams_size(), 1);
  for (int turn = 0; turn < 60; ++turn) pass(1s);
  EXPECT_EQ(status().streams_size(), 0);
}

TEST_F(Coordinator, IdleStreamExpiresUnlessItPings) {
  tell("idle", opening());
  tell("pinging", opening());
  proto::Request ping = opening();
  ping.mutable_ping();
  for (int turn = 0; turn < 70; ++turn) tell("pinging", ping), pass(1s);
  EXPECT_EQ(status().streams_size(), 1);
  EXPECT_EQ(refusal_of("pinging"), std::nullopt);
}

TEST_F(Coordinator, EventsThatFollowAnOpenAtOnceAreAnsweredAfterIt) {
  for (const proto::Request& request : {opening(), submission(2)})
    coordinator.on_request({"hasty", request.SerializeAsString()}, now);
  EXPECT_TRUE(replies["hasty"].empty());  // its settings are read on another thread
  pass(1ms);
  ASSERT_EQ(replies["hasty"].size(), 2);
  EXPECT_TRUE(replies["hasty"][0].has_opened());
  EXPECT_EQ(replies["hasty"][1].results().results_size(), 2);
}

TEST_F(Coordinator, OpenIsAnsweredBeforeAnyHeartbeat) {
  for (int client = 0; client < 20; ++client) {
    coordinator.on_request({std::to_string(client), opening("trackml").SerializeAsString()}, now += 500ms);
    coordinator.advance(now);
    finish_openings();
  }
  EXPECT_EQ(early_heartbeats, 0);
  EXPECT_GE(heartbeats, 19);
}

TEST_F(Coordinator, ClosedStreamIsCancelledOnItsWorkerAtOnceAndCountsNothing) {
  tell("a", opening());
  tell("a", submission(3));
  coordinator.advance(now);
  proto::Request closing = opening();
  closing.mutable_close();
  tell("a", closing);
  EXPECT_EQ(status().events_waiting(), 0);
  pass(1ms);
  EXPECT_EQ(cancelled_streams, 1);
  EXPECT_EQ(status().events_done() + status().events_failed(), 0);
}

TEST_F(Coordinator, DrainAnswersWhatWasTakenAndHandsBackTheRest) {
  tell("a", opening());
  tell("a", submission(3));
  coordinator.drain();
  tell("a", submission(1));
  std::optional<master::Ending> ending;
  for (int turn = 0; turn < 10 && !ending; ++turn) ending = pass(1ms);
  EXPECT_EQ(ending, master::Ending::kDrained);
  std::map<int, int> outcomes;
  for (const proto::Reply& reply : replies["a"]) {
    for (const proto::Result& result : reply.results().results()) ++outcomes[result.outcome_case()];
  }
  EXPECT_EQ(outcomes, (std::map<int, int>{{proto::Result::kTracks, 3}, {proto::Result::kNotTaken, 1}}));
}

}  // namespace
}  // namespace sagitta::testing
