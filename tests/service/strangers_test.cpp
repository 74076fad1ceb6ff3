#include <zmq_addon.hpp>

#include "common/event/limits.hpp"
#include "tests/master/rig.hpp"
#include "tests/service/fixture.hpp"

namespace sagitta::testing {
namespace {

class Strangers : public ServiceTest {
 protected:
  void SetUp() override { simulate(5, 200); }

  zmq::socket_t connect() {
    zmq::socket_t socket(context_, zmq::socket_type::dealer);
    socket.set(zmq::sockopt::linger, 0);
    socket.set(zmq::sockopt::rcvtimeo, 20'000);
    socket.set(zmq::sockopt::rcvhwm, 1);
    socket.set(zmq::sockopt::sndhwm, 4);
    socket.connect(endpoint_);
    return socket;
  }

  std::string refusal_of(const Words& frames) {
    zmq::socket_t socket = connect();
    zmq::multipart_t message;
    for (const std::string& frame : frames) message.addstr(frame);
    message.send(socket);
    zmq::message_t frame;
    proto::Reply reply;
    return socket.recv(frame) && reply.ParseFromString(frame.to_string()) ? reply.refusal().message() : "no answer";
  }

  /// Sanitizers reserve more address space than any cap.
  static Words capped(const Words& words) {
    return SAGITTA_SANITIZED ? words : Words{"prlimit", "--data=1000000000"} + words;
  }

  zmq::context_t context_;
};

TEST_F(Strangers, GarbageIsRefusedUnderAMemoryCapAndOthersGoOn) {
  start(capped({kSagitta, "serve", "--threads", "1", "--device", "cpu"}));
  proto::Request future = opening();
  future.set_version(99);
  EXPECT_TRUE(has(refusal_of({future.SerializeAsString()}), "version 99"));
  EXPECT_TRUE(has(refusal_of({"\xFF\xFF\xFF"}), "not a sagitta.proto.Request"));
  EXPECT_TRUE(has(refusal_of({opening().SerializeAsString(), "more"}), "one frame"));
  EXPECT_TRUE(has(refusal_of({opening("../../etc/hostname").SerializeAsString()}), "there is no detector"));
  proto::Request huge = opening();
  huge.mutable_open()->mutable_settings()->set_detector_toml(std::string(limits::kTomlBytes + 1, '['));
  EXPECT_TRUE(has(refusal_of({huge.SerializeAsString()}), "limit"));
  zmq::socket_t oversized = connect();
  EXPECT_TRUE(oversized.send(zmq::buffer(std::string(limits::kMessageBytes + 1, 'x')), zmq::send_flags::none));
  Process feeder(feed("fed"));
  expect_success(feeder, "fed");
}

TEST_F(Strangers, FramesThatAreNotTheirHeadersHitsAreRefused) {
  start({kSagitta, "serve", "--threads", "1", "--device", "cpu"});
  const std::vector<float> column(2, 1);
  proto::Request header = submission(1, {column, column, column});
  header.mutable_submit()->clear_hits();
  const auto answer_to = [&](const std::vector<std::size_t>& sizes) {
    zmq::socket_t socket = connect();
    socket.send(zmq::buffer(opening().SerializeAsString()));
    zmq::multipart_t message(header.SerializeAsString());
    for (const std::size_t size : sizes) message.addstr(std::string(size, '\0'));
    message.send(socket);
    proto::Reply reply;
    while (!reply.has_results() && !reply.has_refusal() && message.recv(socket))
      reply.ParseFromString(message.popstr());
    return reply.body_case();
  };
  EXPECT_EQ(answer_to({24}), proto::Reply::kResults);
  for (const auto& sizes : {std::vector<std::size_t>{}, {23}, {25}, {12, 12}, {24, 24}})
    EXPECT_EQ(answer_to(sizes), proto::Reply::kRefusal);
}

TEST_F(Strangers, CompressionBombsAreRefusedUnderAMemoryCap) {
  const std::string bomb = folder_ / "events/bomb-hits.csv.zst";
  for (const auto& [filler, part] :
       {std::pair("yes 1,2,3", "limit of 4000000 hits"), {"cat /dev/zero", "longer than the limit"}}) {
    ASSERT_EQ(
        run({"sh", "-c", std::string("(echo x,y,z; ") + filler + " | head -c 200000000) | zstd -1 -f -q -o " + bomb})
            .status,
        0);
    const Finished finished = run(capped(find("out") + Words{"--force", "--threads", "1"}));
    EXPECT_EQ(finished.status, 1);
    EXPECT_TRUE(has(finished.output, part));
    expect_as_find("out");
  }
}

TEST_F(Strangers, FloodThatNeverReadsStopsNobodyAndGrowsNothing) {
  launch(1);
  const pid_t master = ranks().front();
  zmq::socket_t flooder = connect();
  const std::vector<float> column(10'000, 1);
  const std::string event = submission(1, {column, column, column}).SerializeAsString();
  flooder.send(zmq::buffer(opening().SerializeAsString()));
  Process feeder(feed("fed") + Words{"--repeat", "100"});
  for (int sent = 0; sent < 8000; ++sent) ASSERT_TRUE(flooder.send(zmq::buffer(event)));  // about 1 GB
  expect_success(feeder, "fed");
  if (!SAGITTA_SANITIZED) {
    EXPECT_LT(megabytes_of(master, "VmHWM"), 100);
  }
}

TEST_F(Strangers, EndpointBeyondLoopbackNeedsKeys) {
  // The refusal comes before anything is bound.
  for (const char* command : {"serve", "launch"}) {
    const Finished finished = run({kSagitta, command, "--listen", "tcp://*:5555"});
    EXPECT_EQ(finished.status, 2);
    EXPECT_TRUE(has(finished.output, "needs --key"));
  }
}

TEST_F(Strangers, OnlyListedKeysGetInAndOnlyAnOperatorStops) {
  for (const char* name : {"server", "user", "operator", "stranger"})
    ASSERT_EQ(run({kSagitta, "keygen", folder_ / name}).status, 0);
  EXPECT_EQ(run({kSagitta, "keygen", folder_ / "user"}).status, 2);
  EXPECT_EQ(std::filesystem::status(folder_ / "user.key").permissions(), static_cast<std::filesystem::perms>(0600));
  launch(1,
         {"--key", folder_ / "server.key", "--clients", folder_ / "user.pub", "--operators", folder_ / "operator.pub"});
  const auto as = [&](const std::string& name, const std::string& server = "server") {
    return Words{"--key", folder_ / (name + ".key"), "--server-key", folder_ / (server + ".pub")};
  };
  EXPECT_TRUE(has(run(feed("out")).output, "handshake"));
  EXPECT_TRUE(has(run(feed("out") + as("user", "stranger")).output, "handshake"));
  EXPECT_TRUE(has(run(feed("out") + as("stranger")).output, "does not admit this key"));
  EXPECT_TRUE(tables_in(folder_ / "out").empty());
  EXPECT_TRUE(has(run(stop() + as("user")).output, "only an operator"));
  Process feeder(feed("fed") + as("user"));
  expect_success(feeder, "fed");
  EXPECT_EQ(run(stop() + as("operator")).status, 0);
  EXPECT_EQ(service_->wait(), 0);
}

}  // namespace
}  // namespace sagitta::testing
