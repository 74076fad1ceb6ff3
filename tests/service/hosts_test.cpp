#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "tests/service/fixture.hpp"

namespace sagitta::testing {
namespace {

/// Network namespaces on a bridge of their own act as hosts: 0 for the master, and three for workers.
class Hosts : public ServiceTest {
 protected:
  static constexpr int kHosts = 4;
  static std::string host(int index) { return fmt::format("sagitta{}-{}", getpid(), index); }
  static bool ip(int index, const Words& words) { return run(Words{"ip", "-n", host(index)} + words).status == 0; }

  void SetUp() override {
    if (run({"ip", "netns", "add", host(0)}).status != 0) GTEST_SKIP() << "network namespaces need root";
    // A bridge otherwise borrows a port's address, and the other hosts lose it for a while when that port goes.
    ASSERT_TRUE(ip(0, {"link", "add", "wire", "address", "02:00:00:00:77:01", "type", "bridge"}));
    std::string addresses;
    for (int index = 0; index < kHosts; ++index) {
      const std::string port = fmt::format("port{}", index);
      if (index > 0) {
        ASSERT_EQ(run({"ip", "netns", "add", host(index)}).status, 0);
        ASSERT_TRUE(ip(0, {"link", "add", port, "type", "veth", "peer", "name", "wire", "netns", host(index)}));
        ASSERT_TRUE(ip(0, {"link", "set", port, "master", "wire", "up"}));
        addresses += fmt::format("10.77.0.{} slots=2\n", index + 1);
      }
      ASSERT_TRUE(ip(index, {"address", "add", fmt::format("10.77.0.{}/24", index + 1), "dev", "wire"}));
      for (const char* device : {"wire", "lo"}) ASSERT_TRUE(ip(index, {"link", "set", device, "up"}));
    }
    folder_.write("hosts", addresses);
    // Stands in for ssh.
    const std::string agent = folder_.write("agent", fmt::format(R"(#!/bin/sh
name=sagitta{}-$((${{1##*.}} - 1)); shift
[ -e "$0-$name-is-silent" ] && exec sleep 100
exec ip netns exec "$name" unshare --uts sh -c "hostname $name; $*"
)",
                                                                 getpid()));
    std::filesystem::permissions(agent, std::filesystem::perms::owner_all);
    endpoint_ = "ipc://" + folder_ / "service";
  }

  void TearDown() override {
    ServiceTest::TearDown();
    service_.reset();
    for (int index = 0; index < kHosts; ++index) {
      kill_all_on(index);
      run({"ip", "netns", "delete", host(index)});
    }
  }

  void launch_on_hosts() {
    start({"ip", "netns", "exec", host(0), "env", "OMPI_MCA_plm_rsh_agent=" + folder_ / "agent",
           "PRTE_MCA_plm_ssh_agent=" + folder_ / "agent", kSagitta, "launch", "--hostfile", folder_ / "hosts",
           "--threads", "1", "--device", "cpu"});
  }

  /// Logging in to it hangs from now on.
  void silence(int index) const {
    folder_.write(fmt::format("agent-{}-is-silent", host(index)), "");
    kill_all_on(index);
  }

  /// Only this test's job has processes there.
  static void kill_all_on(int index) {
    std::istringstream pids(run({"ip", "netns", "pids", host(index)}).output);
    for (pid_t pid = 0; pids >> pid;) kill(pid, SIGKILL);
  }
};

TEST_F(Hosts, ServiceOutlivesACutLinkAndARemovedHost) {
  simulate(30, 300);
  launch_on_hosts();
  ASSERT_EQ(status()["workers"].size(), 3);
  EXPECT_EQ(status()["workers"][2]["host"], host(3));

  Process first(feed("cut") + Words{"--repeat", "150"});
  wait_for_work();
  ASSERT_TRUE(ip(0, {"link", "set", "port1", "down"}));
  expect_success(first, "cut");
  EXPECT_EQ(status()["workers"][0]["state"], "lost");
  ASSERT_TRUE(ip(0, {"link", "set", "port1", "up"}));

  const int before = status()["events_done"];
  Process second(feed("removed") + Words{"--repeat", "150"});
  ASSERT_TRUE(eventually([&] { return status().value("events_done", 0) > before; }));
  kill_all_on(2);
  expect_success(second, "removed");

  // A new job must do without the host, which now refuses to be entered.
  const int master = status()["pid"];
  ASSERT_EQ(run({"ip", "netns", "delete", host(2)}).status, 0);
  kill(master, SIGKILL);
  Process third(feed("restarted") + Words{"--timeout", "120"});
  expect_success(third, "restarted");
  EXPECT_EQ(status()["workers"].size(), 2);
}

TEST_F(Hosts, SilentHostsAreLeftOutSoonerThanAFeederGivesUp) {
  simulate(3, 100);
  silence(1);
  launch_on_hosts();
  EXPECT_TRUE(has(service_->output(), "10.77.0.2 cannot be reached"));
  ASSERT_EQ(status()["workers"].size(), 2);
  const int master = status()["pid"];
  silence(2);
  kill(master, SIGKILL);
  Process feeder(feed("fed"));
  expect_success(feeder, "fed");
  EXPECT_EQ(status()["workers"].size(), 1);
}

}  // namespace
}  // namespace sagitta::testing
