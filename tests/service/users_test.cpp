#include <linux/filter.h>
#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <thread>

#include "tests/service/fixture.hpp"

namespace sagitta::testing {
namespace {

namespace fs = std::filesystem;

constexpr int kOwner = 61'001;
constexpr int kColleague = 61'002;
constexpr int kOther = 61'003;

/// A service without keys, of an ordinary user. The parameter is the kind of its endpoint.
class Users : public ServiceTest, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (geteuid() != 0) GTEST_SKIP() << "only root can act as other users";
    if (GetParam() == "Ipv6" && !has(text_of("/proc/net/if_inet6"), " lo")) GTEST_SKIP() << "there is no IPv6";
    if (GetParam() == "Ipv6") endpoint_ = "tcp://[::1]" + endpoint_.substr(endpoint_.rfind(':'));
    if (GetParam() == "File") endpoint_ = "ipc://" + folder_ / "socket";
    if (GetParam() == "Abstract") endpoint_ = "ipc://@" + folder_ / "socket";
    fs::copy(kSagitta, folder_ / "sagitta");
    simulate(2, 50);
    ASSERT_EQ(run({"chmod", "-R", "a+rwX", folder_ / ""}).status, 0);
  }

  [[nodiscard]] Words as(int user, Words words) const {
    if (words.front() == kSagitta) words.front() = folder_ / "sagitta";
    const std::string id = std::to_string(user);
    return Words{"setpriv", "--reuid", id, "--regid", id, "--clear-groups"} + words;
  }

  void serve(const Words& more) { start(as(kOwner, Words{kSagitta, "serve", "--threads", "1"} + more)); }

  /// As in a sandbox, the service cannot open a socket of that protocol.
  void start_without_inet_diag(const Words& words) {
    // The filter holds for this thread and its children alone.
    std::jthread([&] {
      constexpr std::uint32_t kLowWord = std::endian::native == std::endian::little ? 0 : 4;
      std::array<sock_filter, 6> code{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 3),
                                       BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2]) + kLowWord),
                                       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, NETLINK_SOCK_DIAG, 0, 1),
                                       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPROTONOSUPPORT),
                                       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
      const sock_fprog filter{code.size(), code.data()};
      ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
      ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);
      start(words);
    }).join();
  }

  void expect_served(int user) const {
    Process feeder(as(user, feed(std::to_string(user))));
    expect_success(feeder, std::to_string(user));
    EXPECT_EQ(run(as(user, {kSagitta, "status", "--to", endpoint_})).status, 0);
  }

  void expect_refused(int user) const {
    for (const Words& command : {feed("refused"), Words{kSagitta, "status", "--to", endpoint_}, stop()}) {
      const Finished finished = run(as(user, command));
      EXPECT_EQ(finished.status, 2) << command[1];
      EXPECT_TRUE(has(finished.output, "--users " + std::to_string(user)));
    }
  }

  /// The status line of the monitor's answer.
  [[nodiscard]] std::string visit(int user, const std::string& path) const {
    const std::string log = service_->output();
    const std::string prefix = "http://127.0.0.1:";
    const int port = std::stoi(log.substr(log.find(prefix) + prefix.size()));
    const char* script = R"(exec 3<>/dev/tcp/127.0.0.1/$0; printf 'GET %s HTTP/1.0\r\nHost: localhost\r\n\r\n' $1 >&3
                            head -n 1 <&3)";
    return run(as(user, {"bash", "-c", script, std::to_string(port), path})).output;
  }
};

INSTANTIATE_TEST_SUITE_P(, Users, ::testing::Values("Ipv4", "Ipv6", "File", "Abstract"),
                         [](const auto& kind) { return kind.param; });

TEST_P(Users, OnlyTheOwnerAndRootAreServed) {
  serve({});
  expect_refused(kOther);
  expect_served(0);
  expect_served(kOwner);
  EXPECT_EQ(run(as(kOwner, stop())).status, 0);
}

TEST_P(Users, AreToldApartWithoutInetDiag) {
  ASSERT_NO_FATAL_FAILURE(start_without_inet_diag(as(kOwner, {kSagitta, "serve", "--threads", "1"})));
  expect_refused(kOther);
  expect_served(kOwner);
  EXPECT_FALSE(has(service_->output(), "every user"));
}

TEST_P(Users, NamedOnesMayFeedButNotStop) {
  serve({"--users", "root," + std::to_string(kColleague)});
  expect_refused(kOther);
  expect_served(kColleague);
  EXPECT_TRUE(has(run(as(kColleague, stop())).output, "only an operator"));
  EXPECT_EQ(run(stop()).status, 0);
}

TEST_P(Users, InsecureLetsAllFeedButNotStop) {
  serve({"--insecure"});
  expect_served(kOther);
  EXPECT_TRUE(has(run(as(kOther, stop())).output, "only an operator"));
  EXPECT_EQ(run(as(kOwner, stop())).status, 0);
}

class UsersOverTcp : public Users {};
INSTANTIATE_TEST_SUITE_P(Once, UsersOverTcp, ::testing::Values("Ipv4"));

TEST_P(UsersOverTcp, OwnerIsServedAndWarnedWhereTheSystemTellsNothing) {
  const Words without_tables{"unshare", "--mount", "sh", "-c", R"(mount -t tmpfs none /proc/$$/net && exec "$@")",
                             "sh"};
  if (run(without_tables + Words{"test", "!", "-e", "/proc/net/tcp"}).status != 0)
    GTEST_SKIP() << "/proc/net cannot be hidden";
  ASSERT_NO_FATAL_FAILURE(start_without_inet_diag(without_tables + as(kOwner, {kSagitta, "serve", "--threads", "1"})));
  EXPECT_TRUE(has(service_->output(), "every user of this host"));
  expect_served(kOwner);
  EXPECT_EQ(run(as(kOwner, stop())).status, 0);
}

TEST_P(UsersOverTcp, LaunchTakesThemFromAFileAndTheMonitorShowsOthersOnlyItsHealth) {
  launch(1, {"--config", folder_.write("service.toml", "http = 0\nusers = '" + std::to_string(kColleague) + "'\n")});
  expect_served(kColleague);
  expect_refused(kOther);
  for (const char* path : {"/", "/event.json", "/overview.json", "/metrics"}) {
    EXPECT_TRUE(has(visit(kColleague, path), " 200 ")) << path;
    EXPECT_TRUE(has(visit(kOther, path), " 403 ")) << path;
  }
  for (const char* path : {"/healthz", "/readyz"}) EXPECT_TRUE(has(visit(kOther, path), " 200 ")) << path;
}

}  // namespace
}  // namespace sagitta::testing
