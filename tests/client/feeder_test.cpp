#include "client/feeder.hpp"

#include <gtest/gtest.h>

#include "master/listener.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace sagitta::testing {
namespace {

/// Masters that take events and never answer.
class AnnouncedMasters : public ::testing::Test {
 protected:
  void SetUp() override {
    client::FeederConfig config{.endpoints = {endpoint_of(0)}};
    config.settings.detector_name = "toy";
    for (const int rank : {0, 1}) start(rank);
    feeder_ = client::open_feeder(config);
    feeder_->submit(1, {});
  }

  [[nodiscard]] std::string endpoint_of(int rank) const { return "ipc://" + folder_ / std::to_string(rank); }
  void start(int rank) {
    masters_[rank] = std::make_unique<master::Listener>(master::ListenerConfig{endpoint_of(rank)});
  }

  std::optional<proto::Events> serve(int rank) {
    const auto incoming = masters_[rank]->has_input() ? masters_[rank]->receive() : std::nullopt;
    proto::Request request;
    if (incoming && request.ParseFromString(std::string(incoming->bytes)) && request.has_open()) {
      proto::Reply reply = master::new_reply();
      reply.mutable_opened()->set_events(4);
      reply.mutable_opened()->set_service(service_);
      if (rank == 0) reply.mutable_opened()->add_masters(endpoint_of(1));
      masters_[rank]->send(incoming->peer, reply);
    }
    return request.has_submit() ? std::optional(request.submit()) : std::nullopt;
  }

  /// Ends that master once it has the event, and returns whether it came as a suspect.
  bool lose_with_event(int rank) {
    std::optional<proto::Events> events;
    EXPECT_TRUE(eventually([&] {
      feeder_->collect(std::chrono::milliseconds(1));
      return (events = serve(rank)).has_value();
    }));
    masters_[rank].reset();
    return events && events->suspect();
  }

  ScratchFolder folder_;
  std::array<std::unique_ptr<master::Listener>, 2> masters_;
  std::uint64_t service_ = 1;
  std::unique_ptr<Reconstructor> feeder_;
};

TEST_F(AnnouncedMasters, ThatEndWithTheFirstAreOneLossForAnEvent) {
  EXPECT_FALSE(lose_with_event(0));
  EXPECT_FALSE(lose_with_event(1));
  for (const bool is_suspect : {false, true}) {
    ++service_;
    start(0);
    EXPECT_EQ(lose_with_event(0), is_suspect);
  }
}

}  // namespace
}  // namespace sagitta::testing
