#include "master/listener.hpp"

#include <gtest/gtest.h>

#include "client/connection.hpp"
#include "common/event/errors.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace sagitta::testing {
namespace {

using namespace std::chrono_literals;

/// A real socket, with the time in hand.
class IdleConnections : public ::testing::TestWithParam<bool> {
 protected:
  master::Peer speak(client::Connection& connection) {
    proto::Request request;
    connection.send(request);
    std::optional<master::Incoming> incoming;
    EXPECT_TRUE(eventually([&] { return listener_.has_input() && (incoming = listener_.receive()); }));
    return incoming ? incoming->peer : "";
  }

  void pass(Clock::duration time) {
    listener_.has_input();  // answers handshakes
    listener_.close_idle_connections(now_ += time);
  }

  static bool has_dropped(client::Connection& connection) {
    while (connection.receive()) {
    }
    return connection.has_dropped();
  }

  ScratchFolder folder_;
  master::Listener listener_{
      {.endpoint = GetParam() ? "tcp://127.0.0.1:*" : "ipc://" + folder_ / "socket", .io_threads = 4}};
  zmq::context_t context_;
  Clock::time_point now_;
};

TEST(Listener, TakesNeitherAFileNorALiveSocketsName) {
  const ScratchFolder folder;
  const auto listen_on = [&](const std::string& path) {
    return message_of<SettingsError>([&] { const master::Listener listener({.endpoint = "ipc://" + path}); });
  };
  EXPECT_TRUE(has(listen_on(folder.write("results.csv", "kept")), "a file"));
  EXPECT_EQ(text_of(folder / "results.csv"), "kept");
  {
    const master::Listener first({.endpoint = "ipc://" + folder / "socket"});
    EXPECT_TRUE(has(listen_on(folder / "socket"), "in use"));
  }
  EXPECT_EQ(listen_on(folder / "socket"), "");
}

TEST_P(IdleConnections, AreClosedWhileThoseThatSpeakOrAreSpokenToStay) {
  client::Connection mute(context_, listener_.endpoint(), {});
  client::Connection forgotten(context_, listener_.endpoint(), {});
  client::Connection asking(context_, listener_.endpoint(), {});
  client::Connection waiting(context_, listener_.endpoint(), {});
  speak(forgotten);
  const master::Peer asker = speak(asking);
  const master::Peer waiter = speak(waiting);
  const auto keep_busy = [&] {
    EXPECT_EQ(speak(asking), asker);  // a connection that was made anew would have another name
    EXPECT_EQ(listener_.send(waiter, master::new_reply()), master::Delivery::kSent);
    EXPECT_TRUE(eventually([&] { return waiting.receive().has_value(); }));
  };
  EXPECT_TRUE(eventually([&] {
    keep_busy();
    pass(10s);
    return has_dropped(mute) && has_dropped(forgotten);
  }));
  keep_busy();
  EXPECT_FALSE(has_dropped(asking));
  EXPECT_FALSE(has_dropped(waiting));
}

TEST_P(IdleConnections, StayUntilTheirTimeAndWorkAgainAfterIt) {
  client::Connection patient(context_, listener_.endpoint(), {});
  const master::Peer first = speak(patient);
  pass(0s);
  pass(master::Connections::kExpiry);
  EXPECT_EQ(speak(patient), first);
  pass(0s);
  pass(master::Connections::kExpiry + 1s);
  EXPECT_TRUE(eventually([&] { return has_dropped(patient); }));
  EXPECT_NE(speak(patient), first);
}

INSTANTIATE_TEST_SUITE_P(Listener, IdleConnections, ::testing::Bool(),
                         [](const auto& is_tcp) { return is_tcp.param ? "Tcp" : "Ipc"; });

}  // namespace
}  // namespace sagitta::testing
