#include <fmt/core.h>

#include <csignal>
#include <random>
#include <thread>

#include "client/connection.hpp"
#include "tests/master/rig.hpp"
#include "tests/service/fixture.hpp"
#include "tests/support/samples.hpp"

namespace sagitta::testing {
namespace {

class SharedMemoryOfAService : public ServiceTest {
 protected:
  void SetUp() override { simulate(30, 300); }

  static bool has_stream_memory(pid_t pid) {
    return static_cast<bool>(has(text_of(fmt::format("/proc/{}/maps", pid)), "sagitta-stream"));
  }

  static proto::Reply next_reply(client::Connection& connection) {
    std::optional<client::Received> received;
    EXPECT_TRUE(eventually([&] { return (received = connection.receive()) && !received->reply.has_heartbeat(); }));
    return received ? received->reply : proto::Reply();
  }
};

TEST_F(SharedMemoryOfAService, EndsWithAKilledFeeder) {
  launch(2);
  const auto pids = ranks();
  const Process feeder(feed("fed") + Words{"--repeat", "10000"});
  ASSERT_TRUE(eventually([&] { return std::ranges::all_of(pids, has_stream_memory); }));
  feeder.signal(SIGKILL);
  EXPECT_TRUE(eventually([&] { return std::ranges::none_of(pids, has_stream_memory); }));
}

TEST_F(SharedMemoryOfAService, StreamsThatCloseBeforeTheWorkerHasItCostNoWorker) {
  launch(1);
  const auto pids = ranks();
  zmq::context_t context;
  kill(pids[1], SIGSTOP);
  for (int stream = 0; stream < 12; ++stream) {
    client::Connection connection(context, endpoint_, {});
    proto::Request closing = opening();
    closing.mutable_close();
    for (proto::Request request : {opening_with_memory(), submission(1), closing}) {
      connection.send(request);
      if (request.has_open()) next_reply(connection);
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  }
  kill(pids[1], SIGCONT);
  Process feeder(feed("fed"));
  expect_success(feeder, "fed");
  EXPECT_EQ(ranks(), pids);
}

TEST_F(SharedMemoryOfAService, CanBeTurnedOff) {
  launch(1, {"--no-shared-memory"});
  Process feeder(feed("fed") + Words{"--repeat", "100"});
  wait_for_work();
  EXPECT_TRUE(std::ranges::none_of(ranks(), has_stream_memory));
  expect_success(feeder, "fed");
}

TEST_F(SharedMemoryOfAService, ClientThatChangesItsHitsUnderWayHarmsNobody) {
  launch(1, {"--http", "0"});
  const auto pids = ranks();
  zmq::context_t context;
  client::Connection connection(context, endpoint_, {});
  proto::Request request = opening_with_memory();
  connection.send(request);
  const auto memory = SharedMemory::fetch(next_reply(connection).opened().memory());
  ASSERT_NE(memory, nullptr);
  const Hits hits = Sample{"toy", "toy", {.tracks = 300}}.simulate(1).hits;
  const EventShape shape = shape_of(hits.columns());
  const Slot slot{0, 3 * shape.bytes()};
  Payload none;
  put({1, shape, slot}, *request.mutable_submit(), none);

  Process feeder(feed("fed") + Words{"--repeat", "20"});
  const std::jthread writer([&, data = memory->bytes(slot).data](const std::stop_token& stop) {
    constexpr std::array kOdd{NAN, INFINITY, -3e38F, 0.0F, 1e5F};
    for (std::mt19937 random(1); !stop.stop_requested();) {
      pack(hits.columns(), data);
      for (int count = 0; count < 10; ++count)
        std::memcpy(data + random() % slot.size / 4 * 4, &kOdd[random() % kOdd.size()], sizeof(float));
    }
  });
  for (int event = 0; event < 300; ++event) {
    connection.send(request);
    ASSERT_EQ(next_reply(connection).results().results_size(), 1);
  }
  expect_success(feeder, "fed");
  EXPECT_EQ(ranks(), pids);
  EXPECT_EQ(status()["events_resent"], 0);
}

}  // namespace
}  // namespace sagitta::testing
