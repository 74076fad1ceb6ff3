#include <fmt/core.h>

#include <csignal>

#include "tests/emulator/faults.hpp"
#include "tests/service/fixture.hpp"

namespace sagitta::testing {
namespace {

class Faults : public ServiceTest {
 protected:
  void SetUp() override { simulate(30, 300); }

  /// A feeder that has begun, and has seconds of work left.
  std::unique_ptr<Process> busy_feeder(const Words& more = {}) {
    auto feeder = std::make_unique<Process>(feed("fed") + Words{"--repeat", "150"} + more);
    wait_for_work();
    return feeder;
  }

  void add_event_with(float x) { folder_.write("events/event000000010b-hits.csv", fmt::format("x,y,z\n{},0,1\n", x)); }
};

class Signalled : public Faults, public ::testing::WithParamInterface<int> {};
INSTANTIATE_TEST_SUITE_P(Faults, Signalled, ::testing::Values(SIGKILL, SIGSTOP),
                         [](const auto& test) { return test.param == SIGKILL ? "Killed" : "Stopped"; });

TEST_P(Signalled, WorkersEventsGoElsewhere) {
  launch(2);
  const auto pids = ranks();
  const auto feeder = busy_feeder();
  kill(pids[1], GetParam());
  expect_success(*feeder, "fed");
  const auto now = status();
  EXPECT_EQ(now["pid"], pids[0]);
  EXPECT_EQ(now["workers"][0]["state"], "lost");
  EXPECT_EQ(now["workers"][1]["state"], "ready");
  EXPECT_GT(now["events_resent"], 0);
  EXPECT_EQ(run(stop()).status, 0);
  EXPECT_EQ(service_->wait(), 0);
  expect_gone(pids);
}

TEST_P(Signalled, MasterIsRestartedAndLeavesNoRank) {
  launch(2);
  const auto pids = ranks();
  const auto feeder = busy_feeder();
  kill(pids[0], GetParam());
  expect_success(*feeder, "fed");
  expect_gone(pids);
}

TEST_P(Signalled, LastWorkerBringsARestart) {
  launch(1);
  const auto pids = ranks();
  const auto feeder = busy_feeder();
  kill(pids[1], GetParam());
  expect_success(*feeder, "fed");
  expect_gone(pids);
}

TEST_P(Signalled, FeederFailsOverToAnotherService) {
  const std::string second = free_endpoint();
  const Process spare({kSagitta, "serve", "--listen", second, "--threads", "1"});
  start({kSagitta, "serve", "--threads", "1"});
  const auto feeder = busy_feeder({"--to", second});
  service_->signal(GetParam());
  expect_success(*feeder, "fed");
  EXPECT_TRUE(has(feeder->output(), "lost " + endpoint_));
  service_->signal(SIGKILL);
}

TEST_F(Faults, StoppedWorkerComesBack) {
  launch(2);
  const pid_t worker = ranks()[2];
  kill(worker, SIGSTOP);
  EXPECT_TRUE(eventually([&] { return status()["workers"][1]["state"] == "lost"; }));
  kill(worker, SIGCONT);
  expect_success(*busy_feeder(), "fed");
  EXPECT_GT(status()["workers"][1]["events_done"], 0);
}

TEST_F(Faults, SigtermToOneRankBringsARestart) {
  launch(2);
  const auto pids = ranks();
  const auto feeder = busy_feeder();
  kill(pids[2], SIGTERM);
  expect_success(*feeder, "fed");
  expect_gone(pids);
}

TEST_F(Faults, KilledLaunchLeavesNoRank) {
  launch(2);
  const auto pids = ranks();
  service_->signal(SIGKILL);
  expect_gone(pids);
}

TEST_F(Faults, FeederWithoutAServiceGivesUpAndSaysSo) {
  const Finished finished = run(feed("fed") + Words{"--timeout", "0.5"});
  EXPECT_EQ(finished.status, 1);
  EXPECT_TRUE(has(finished.output, "no service at " + endpoint_));
}

TEST_F(Faults, KilledFeederIsForgottenAndResumeDoesOnlyTheRest) {
  launch(1);
  const auto feeder = busy_feeder();
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(folder_ / "fed/event000000001-trigger.csv"); }));
  feeder->signal(SIGKILL);
  ASSERT_TRUE(eventually([&] { return status()["streams"].empty() && status()["events_waiting"] == 0; }));
  const int before = status()["events_done"];
  const auto written = std::ranges::count_if(tables_in(folder_ / "fed"),
                                             [](const auto& table) { return table.first.ends_with("-trigger.csv"); });
  Process resumed(feed("fed") + Words{"--resume"});
  expect_success(resumed, "fed");
  EXPECT_EQ(status()["events_done"], before + 30 - written);
}

TEST_F(Faults, FullDiskGivesAnErrorAndNoPartOfAResult) {
  // A limit on the size of files fails a write half way, as a full disk does.
  // Without a folder for them, the thread sanitizer makes no files of its own that the limit would cut short.
  const Finished finished =
      run(Words{"sh", "-c", "trap '' XFSZ; ulimit -f 100; TMPDIR=/nowhere exec \"$@\"", "sh"} + find("full"));
  EXPECT_EQ(finished.status, 1);
  EXPECT_TRUE(has(finished.output, "cannot write"));
  for (const auto& entry : std::filesystem::directory_iterator(folder_ / "full"))
    EXPECT_TRUE(entry.path().filename() == "summary.json" || entry.path().filename() == ".sagitta-records") << entry;
}

TEST_F(Faults, EventPastItsBudgetFailsAlone) {
  ASSERT_EQ(run({kSagitta, "simulate", "--tracks", "50000", "--noise", "1", "--events", "1", "--out", folder_ / "huge"})
                .status,
            0);
  std::filesystem::rename(folder_ / "huge/event000000000-hits.csv", folder_ / "events/huge-hits.csv");
  launch(1, {"--event-budget", "0.5", "--threads", "1"});
  const Words soft{"--min-pt", "0.05", "--field", "3.8"};
  ASSERT_EQ(run({kSagitta, "find", folder_ / "events/event000000003-hits.csv", "--detector", "toy", "--min-pt", "0.05",
                 "--out", folder_ / "soft"})
                .status,
            0);
  const Finished finished = run(feed("fed") + soft);
  EXPECT_TRUE(has(finished.output, "huge-hits.csv: the event passed its time budget"));
  EXPECT_TRUE(has(finished.output, "30 events done, 1 failed"));
  EXPECT_EQ(text_of(folder_ / "fed/event000000003-tracks.csv"), text_of(folder_ / "soft/event000000003-tracks.csv"));
}

using EmulatedGpu = Faults;

TEST_F(EmulatedGpu, FailedDeviceIsRetiredAndTheNodeGoesOn) {
  add_event_with(emulator::kFailingX);
  ASSERT_EQ(run(find("expected") + Words{"--force"}).status, 0);
  start({kEmulated, "launch", "--device", "cuda"});
  Process feeder(feed("fed"));
  expect_success(feeder, "fed");
  EXPECT_TRUE(eventually([&] { return status()["workers"][0]["devices_retired"] == 1; }));
}

TEST_F(EmulatedGpu, FindStartsNoneForLittleWork) {
  const Finished finished = run({kEmulated, "find", folder_ / "events", "--detector", "toy", "--out", folder_ / "few"});
  EXPECT_EQ(finished.status, 0);
  EXPECT_TRUE(has(finished.output, "the input is small"));
}

TEST_F(EmulatedGpu, EventThatCrashesWorkersFailsAlone) {
  add_event_with(emulator::kCrashingX);
  start({kEmulated, "launch", "--device", "cuda", "--workers", "2"});
  const Finished finished = run(feed("fed"));
  EXPECT_EQ(finished.status, 1);
  EXPECT_TRUE(has(finished.output, "not tried again"));
  expect_as_find("fed");
}

TEST_F(Faults, SigtermAndInterruptDrainAndExitZero) {
  for (const int signal : {SIGTERM, SIGINT}) {
    for (const char* command : {"launch", "serve"}) {
      start({kSagitta, command});
      const auto pids = ranks();
      const auto feeder = busy_feeder({"--force", "--timeout", "0.3"});
      service_->signal(signal);
      EXPECT_EQ(service_->wait(), 0);
      EXPECT_EQ(feeder->wait(), 1);
      EXPECT_TRUE(has(feeder->output(), "--resume"));
      expect_gone(pids);
    }
  }
}

TEST_F(Faults, SecondInterruptEndsADrainThatCannotFinish) {
  launch(2);
  const auto pids = ranks();
  kill(pids[0], SIGSTOP);
  EXPECT_TRUE(eventually([&] { return service_->signal(SIGINT), service_->has_ended(); }));
  EXPECT_EQ(service_->wait(), 128 + SIGINT);
  expect_gone(pids);
}

}  // namespace
}  // namespace sagitta::testing
