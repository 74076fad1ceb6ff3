#include "master/device_time.hpp"

#include <gtest/gtest.h>

namespace sagitta::testing {
namespace {

using master::Activity;
using Shares = std::map<std::string, double>;

/// Of four devices in one second.
Shares shares_after(const master::Turn& turn, int events_held, double busy_seconds) {
  master::DeviceTime time;
  time.note_turn(turn, 4, events_held);
  time.note_report(1, busy_seconds, 4);
  proto::Status status;
  time.describe(*status.add_workers());
  Shares shares = master::device_shares(status, false);
  std::erase_if(shares, [](const auto& share) { return share.second == 0; });
  return shares;
}

TEST(DeviceTime, NamesTheHopThatDevicesWaitFor) {
  EXPECT_EQ(shares_after({0, 1, Activity::kNoStream}, 0, 0), (Shares{{"no_stream", 1}}));
  EXPECT_EQ(shares_after({0, 1, Activity::kFeeder}, 12, 4), (Shares{{"busy", 1}}));
  EXPECT_EQ(shares_after({0, 1, Activity::kFeeder}, 1, 1), (Shares{{"busy", 0.25}, {"feeder", 0.75}}));
  EXPECT_EQ(shares_after({0, 1, Activity::kResults}, 0, 0), (Shares{{"results", 1}}));
  EXPECT_EQ(shares_after({1, 0, Activity::kFeeder}, 2, 1), (Shares{{"busy", 0.25}, {"master", 0.75}}));
  EXPECT_EQ(shares_after({0, 1, Activity::kFeeder}, 12, 2), (Shares{{"busy", 0.5}, {"link", 0.5}}));
}

TEST(DeviceTime, RecentSharesForgetWhatTheTotalsKeep) {
  master::DeviceTime time;
  for (int second = 1; second <= 100; ++second) {
    time.note_turn({0, 1, Activity::kFeeder}, 1, second > 50 ? 3 : 0);
    time.note_report(second, std::max(second - 50, 0), 1);
  }
  proto::Status status;
  time.describe(*status.add_workers());
  EXPECT_NEAR(master::device_shares(status, false).at("feeder"), 0.5, 1e-9);
  EXPECT_NEAR(master::device_shares(status, true).at("busy"), 1, 1e-3);
}

}  // namespace
}  // namespace sagitta::testing
