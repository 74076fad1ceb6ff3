#include <csignal>

#include "tests/service/fixture.hpp"

namespace sagitta::testing {
namespace {

class Masters : public ServiceTest {
 protected:
  void SetUp() override { simulate(30, 300); }

  void wait_for_work_at_each_master() const {
    ASSERT_TRUE(eventually([&] {
      return std::ranges::all_of(status().at("masters"), [](const auto& each) { return each["events_done"] > 0; });
    }));
  }
};

TEST_F(Masters, AreOneServiceToFeedersAndOperators) {
  for (const std::string& endpoint : {endpoint_, "ipc://" + folder_ / "service"}) {
    endpoint_ = endpoint;
    launch(4, {"--masters", "3"});
    const auto pids = ranks();
    Process feeder(feed("fed") + Words{"--force", "--repeat", "150", "--priority", "7"});
    wait_for_work_at_each_master();
    const auto streams = status()["streams"];
    ASSERT_EQ(streams.size(), 1);
    EXPECT_EQ(streams[0]["priority"], 7);
    EXPECT_EQ(streams[0]["shared_memory"], true);
    expect_success(feeder, "fed");
    const auto now = status();
    EXPECT_EQ(now["events_done"], 30 * 150);
    EXPECT_EQ(now["masters"].size(), 3);
    EXPECT_EQ(now["workers"].size(), 4);
    EXPECT_GT(now["device_shares_since_start"]["busy"], 0);
    EXPECT_EQ(run({kSagitta, "stop", "--to", now["masters"][2]["endpoint"]}).status, 0);
    EXPECT_EQ(service_->wait(), 0);
    expect_gone(pids);
  }
}

TEST_F(Masters, AllAskForTheKeys) {
  for (const char* name : {"server", "user", "stranger"})
    ASSERT_EQ(run({kSagitta, "keygen", folder_ / name}).status, 0);
  launch(2, {"--masters", "2", "--key", folder_ / "server.key", "--clients", folder_ / "user.pub"});
  const auto ask = [&](const std::string& name, const Words& words) {
    return run(words + Words{"--key", folder_ / (name + ".key"), "--server-key", folder_ / "server.pub"}).output;
  };
  ask("user", feed("fed") + Words{"--repeat", "50"});
  expect_as_find("fed");
  const auto second =
      nlohmann::json::parse(ask("user", {kSagitta, "status", "--json", "--to", endpoint_}))["masters"][1];
  EXPECT_GT(second["events_done"], 0);
  EXPECT_TRUE(has(ask("stranger", {kSagitta, "status", "--to", second["endpoint"]}), "does not admit this key"));
  EXPECT_TRUE(has(ask("user", {kSagitta, "stop", "--to", second["endpoint"]}), "only an operator"));
}

TEST_F(Masters, LostOneCostsItsShareUntilTheRestart) {
  launch(2, {"--masters", "2"});
  const auto pids = ranks();
  Process feeder(feed("fed") + Words{"--repeat", "100"});
  wait_for_work_at_each_master();
  kill(status()["masters"][1]["pid"], SIGKILL);
  ASSERT_TRUE(eventually([&] { return status()["masters"][1]["state"] == "lost"; }));
  const auto now = status();
  EXPECT_EQ(now["pid"], pids[0]);
  EXPECT_EQ(now["workers"][0]["state"], "ready");
  EXPECT_EQ(now["workers"][1]["state"], "lost");
  expect_success(feeder, "fed");
  EXPECT_TRUE(eventually([&] { return status().value("pid", pids[0]) != pids[0]; }));
  EXPECT_EQ(status()["masters"][1]["state"], "ready");
  expect_gone(pids);
}

TEST_F(Masters, FeederFindsThemAllAgainAfterTheFirstIsLost) {
  launch(2, {"--masters", "2"});
  const auto pids = ranks();
  Process feeder(feed("fed") + Words{"--repeat", "200"});
  wait_for_work();
  kill(pids[0], SIGKILL);
  expect_success(feeder, "fed");
  wait_for_work_at_each_master();
  expect_gone(pids);
}

TEST_F(Masters, EachNeedsAWorker) {
  EXPECT_TRUE(has(run({kSagitta, "launch", "--masters", "3", "--workers", "2"}).output, "needs a worker"));
  EXPECT_TRUE(has(run({kSagitta, "serve", "--masters", "2"}).output, "needs mpirun"));
  EXPECT_TRUE(has(run({kSagitta, "launch", "--masters", "many"}).output, "or per-host"));
}

TEST_F(Masters, PartsOfTheFilesMakeTheWhole) {
  launch(2, {"--masters", "2"});
  std::map<std::string, std::string> tables;
  for (const std::string part : {"1", "2", "3"}) {
    EXPECT_EQ(run(feed("fed") + Words{"--part", part + "/3"}).status, 0);
    auto own = tables_in(folder_ / ("fed/part-" + part + "-of-3"));
    tables.merge(own);
    EXPECT_TRUE(own.empty());
  }
  EXPECT_TRUE(tables == tables_in(folder_ / "expected"));
  const auto score = [&](const std::string& out) {
    return run({kSagitta, "score", folder_ / "events", folder_ / out}).output;
  };
  EXPECT_EQ(score("fed"), score("expected"));
  EXPECT_EQ(run(feed("few") + Words{"--part", "31/31"}).status, 0);
  EXPECT_TRUE(has(run(feed("fed") + Words{"--part", "1/2", "--resume"}).output, "keep their number"));
  std::filesystem::remove(folder_ / "events/event000000001-hits.csv");
  EXPECT_TRUE(has(run(feed("fed") + Words{"--part", "1/3", "--resume"}).output, "another part"));
  for (const char* wrong : {"0/3", "4/3", "2", "a/b"})
    EXPECT_TRUE(has(run(feed("fed") + Words{"--part", wrong}).output, "write it as 3/8"));
}

}  // namespace
}  // namespace sagitta::testing
