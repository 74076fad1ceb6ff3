#include <csignal>

#include "tests/service/fixture.hpp"
#include "tests/support/network.hpp"

namespace sagitta::testing {
namespace {

/// Host 0 is outside the hostfile, which names three.
class Hosts : public ServiceTest {
 protected:
  void SetUp() override {
    if (!Network::is_possible()) GTEST_SKIP() << "network namespaces need root";
    network_ = std::make_unique<Network>(4, folder_ / "");
    endpoint_ = "ipc://" + folder_ / "service";
  }

  void TearDown() override {
    ServiceTest::TearDown();
    service_.reset();
  }

  void launch_on_hosts(int first = 0, const Words& more = {}) {
    start(network_->on(
        first, Words{kSagitta, "launch", "--hostfile", folder_ / "hosts", "--threads", "1", "--device", "cpu"} + more));
  }

  std::unique_ptr<Network> network_;
};

TEST_F(Hosts, ServiceOutlivesACutLinkAndARemovedHost) {
  simulate(30, 300);
  launch_on_hosts();
  ASSERT_EQ(status()["workers"].size(), 3);
  EXPECT_EQ(status()["workers"][2]["host"], Network::name_of(3));

  Process first(feed("cut") + Words{"--repeat", "150"});
  wait_for_work();
  Network::set_link(1, false);
  expect_success(first, "cut");
  EXPECT_EQ(status()["workers"][0]["state"], "lost");
  Network::set_link(1, true);

  const int before = status()["events_done"];
  Process second(feed("removed") + Words{"--repeat", "150"});
  ASSERT_TRUE(eventually([&] { return status().value("events_done", 0) > before; }));
  Network::kill_all_on(2);
  expect_success(second, "removed");

  // A new job must do without the host, which now refuses to be entered.
  const int master = status()["pid"];
  Network::remove(2);
  kill(master, SIGKILL);
  Process third(feed("restarted") + Words{"--timeout", "120"});
  expect_success(third, "restarted");
  EXPECT_EQ(status()["workers"].size(), 2);
}

TEST_F(Hosts, FeederElsewhereUsesEachHostsMasterAndOutlivesOne) {
  simulate(30, 300);
  endpoint_ = "tcp://" + Network::address_of(1) + ":5555";
  launch_on_hosts(1, {"--masters", "per-host", "--insecure"});
  const auto masters = [&] {
    const Finished asked = run(network_->on(0, {kSagitta, "status", "--json", "--to", endpoint_}));
    return nlohmann::json::parse(asked.output).at("masters");
  };
  EXPECT_EQ(masters()[2]["endpoint"], "tcp://" + Network::address_of(3) + ":5555");
  Process feeder(network_->on(0, feed("fed") + Words{"--repeat", "150"}));
  ASSERT_TRUE(eventually(
      [&] { return std::ranges::all_of(masters(), [](const auto& each) { return each["events_done"] > 0; }); }));
  Network::remove(3);
  expect_success(feeder, "fed");
  EXPECT_TRUE(has(feeder.output(), "lost tcp://" + Network::address_of(3)));
}

TEST_F(Hosts, FeederOnEachHostSharesMemoryWithItsOwnMaster) {
  simulate(30, 300);
  launch_on_hosts(3, {"--masters", "per-host"});
  EXPECT_EQ(status()["workers"][0]["pid"], status()["pid"]);
  const auto second = status()["masters"][1];
  Process feeder(network_->on(1, {"unshare", "--uts", "sh", "-c", R"(hostname "$0"; exec "$@")", Network::name_of(1),
                                  kSagitta, "feed", folder_ / "events", "--detector", "toy", "--to", second["endpoint"],
                                  "--out", folder_ / "fed", "--repeat", "50"}));
  wait_for_work();
  EXPECT_EQ(status()["streams"][0]["shared_memory"], true);
  expect_success(feeder, "fed");
  const auto worker = status()["workers"][1];
  EXPECT_EQ(worker["events_done"], 30 * 50);
  EXPECT_EQ(worker["pid"], second["pid"]);
  EXPECT_EQ(worker["rank"], 4);
  EXPECT_EQ(run(stop()).status, 0);
  EXPECT_EQ(service_->wait(), 0);
}

TEST_F(Hosts, FirstMasterOutsideTheHostfileTakesTheFirstHostsWorker) {
  simulate(3, 100);
  launch_on_hosts(0, {"--masters", "per-host"});
  const auto workers = status()["workers"];
  for (int index = 0; index < 3; ++index) {
    EXPECT_EQ(workers[index]["host"], Network::name_of(index + 1));
    EXPECT_EQ(workers[index]["rank"], 3 + index);
    EXPECT_EQ(workers[index]["master"], index);
  }
  Process feeder(feed("fed"));
  expect_success(feeder, "fed");
}

TEST_F(Hosts, SilentHostsAreLeftOutSoonerThanAFeederGivesUp) {
  simulate(3, 100);
  network_->silence(1);
  launch_on_hosts();
  EXPECT_TRUE(has(service_->output(), "10.77.0.2 cannot be reached"));
  ASSERT_EQ(status()["workers"].size(), 2);
  const int master = status()["pid"];
  network_->silence(2);
  kill(master, SIGKILL);
  Process feeder(feed("fed"));
  expect_success(feeder, "fed");
  EXPECT_EQ(status()["workers"].size(), 1);
}

}  // namespace
}  // namespace sagitta::testing
