// What one stream, one endpoint or the job's environment can do to the rest.
#include <fmt/core.h>
#include <sched.h>

#include <csignal>
#include <ctime>
#include <set>
#include <zmq.hpp>

#include "tests/service/fixture.hpp"

namespace sagitta::testing {
namespace {

class Neighbours : public ServiceTest {
 protected:
  void SetUp() override { simulate(3, 100); }

  /// Returns once the service has an event of it. It would not end by itself.
  std::unique_ptr<Process> start_feeder(int priority, const Words& simulation, const Words& settings) {
    const std::string events = folder_ / std::to_string(priority);
    EXPECT_EQ(run(Words{kSagitta, "simulate", "--events", "1", "--out", events} + simulation).status, 0);
    auto feeder = std::make_unique<Process>(Words{kSagitta, "feed", events, "--to", endpoint_, "--out", events + "-fed",
                                                  "--repeat", "1000000", "--priority", std::to_string(priority)} +
                                            settings);
    EXPECT_TRUE(eventually([&] { return count_of(priority, "events_waiting") > 0; }, std::chrono::seconds(200)));
    return feeder;
  }

  /// A count in the status of the stream with that priority, or -1.
  [[nodiscard]] int count_of(int priority, const std::string& name) const {
    const auto streams = status().value("streams", nlohmann::json::array());
    for (const auto& stream : streams) {
      if (stream["priority"] == priority) return stream[name];
    }
    return -1;
  }

  [[nodiscard]] double cpu_seconds() const {
    clockid_t clock{};
    timespec time{};
    EXPECT_TRUE(clock_getcpuclockid(service_->pid(), &clock) == 0 && clock_gettime(clock, &time) == 0);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  }

  static bool has_a_thread_running(pid_t pid) {
    return std::ranges::any_of(
        std::filesystem::directory_iterator(fmt::format("/proc/{}/task", pid)),
        [](const auto& thread) { return text_of(thread.path() / "stat").find(") R ") != std::string::npos; });
  }
};

// The costly event has a hundredth of the core, so it outlasts thousands of the others on a machine of any speed.
TEST_F(Neighbours, CostlyEventYieldsItsCoreAndEndsWithItsFeeder) {
  start({kSagitta, "serve", "--threads", "1", "--device", "cpu"});
  const auto urgent = start_feeder(100, {"--tracks", "10000"}, {"--detector", "toy"});
  const auto costly =
      start_feeder(1, {"--detector", "trackml", "--tracks", "30000", "--collisions", "200", "--min-pt", "0.15"},
                   {"--detector", "trackml", "--min-pt", "0.05", "--displaced"});
  const int at_first = count_of(100, "events_done");
  const double cpu_at_first = cpu_seconds();
  EXPECT_TRUE(eventually([&] { return count_of(100, "events_done") > at_first + 30; }));
  const double cost_of_urgent_events = cpu_seconds() - cpu_at_first;
  EXPECT_EQ(count_of(1, "events_done"), 0);
  costly->signal(SIGKILL);
  urgent->signal(SIGKILL);
  EXPECT_TRUE(eventually([&] { return status()["events_waiting"] == 0; }));
  const double cpu_at_close = cpu_seconds();
  EXPECT_TRUE(eventually([&] { return !has_a_thread_running(service_->pid()); }));
  EXPECT_LT(cpu_seconds() - cpu_at_close, cost_of_urgent_events);
  EXPECT_EQ(status()["events_failed"], 0);
}

TEST_F(Neighbours, SlowPlanHoldsUpNoOtherStream) {
  std::string text = "[field]\ntesla = 1.2\ndipole_z = 900\ndipole_width = 500\n[target]\n[[plane]]\nz = [";
  for (int plane = 0; plane < 180; ++plane) text += fmt::format("{},", 150 + 7 * plane);
  const std::string detector =
      folder_.write("many.toml", text + "]\nr = [4, 450]\nresolution = { x = 0.03, y = 0.03 }\nmaterial = 0.001\n");
  launch(1, {"--threads", "1"});
  const auto slow = start_feeder(1, {"--detector", detector, "--tracks", "3"},
                                 {"--detector", detector, "--min-pt", "0.05", "--displaced"});
  Process feeder(feed("fed"));
  expect_success(feeder, "fed");
  EXPECT_EQ(count_of(1, "events_done"), 0);
  EXPECT_EQ(status()["events_failed"], 0);
  EXPECT_EQ(status()["events_resent"], 0);
}

TEST_F(Neighbours, BadEndpointsEndAFeedOnlyIfAllAreBad) {
  zmq::context_t context;
  zmq::socket_t stranger(context, zmq::socket_type::router);
  stranger.set(zmq::sockopt::linger, 0);
  stranger.set(zmq::sockopt::rcvtimeo, 60'000);
  stranger.bind("ipc://" + folder_ / "stranger");
  ASSERT_EQ(run({kSagitta, "keygen", folder_ / "server"}).status, 0);
  const Process keyed({kSagitta, "serve", "--threads", "1", "--listen", "ipc://" + folder_ / "keyed", "--key",
                       folder_ / "server.key", "--clients", folder_ / "server.pub"});
  const Words bad{"--to", "tcp://no-port", "--to", "ipc://" + folder_ / "keyed"};
  // The good one starts last, so that the feeder meets every fault.
  Process feeder(feed("fed") + bad + Words{"--to", "ipc://" + folder_ / "stranger", "--to", free_endpoint()});
  zmq::message_t name;
  ASSERT_TRUE(stranger.recv(name));
  stranger.send(name, zmq::send_flags::sndmore);
  stranger.send(zmq::str_buffer("\xFF\xFF"));
  for (const char* fault : {"is not an endpoint", "handshake", "is not a Sagitta service"})
    EXPECT_TRUE(eventually([&] { return feeder.has_ended() || has(feeder.output(), fault); })) << fault;
  start({kSagitta, "serve", "--threads", "1"});
  expect_success(feeder, "fed");

  endpoint_ = "nonsense";
  const Finished hopeless = run(feed("none") + bad);
  EXPECT_EQ(hopeless.status, 2);
  for (const char* fault : {"'nonsense' is not", "'tcp://no-port' is not", "handshake"})
    EXPECT_TRUE(has(hopeless.output, fault));
}

class Threads : public ServiceTest {
 protected:
  void SetUp() override {
    cpu_set_t mask{};
    sched_getaffinity(0, sizeof mask, &mask);
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
      if (CPU_ISSET(cpu, &mask)) cpus_.push_back(std::to_string(cpu));
    }
    usual_ = of({}, "serve");
    if (usual_ == 1) GTEST_SKIP() << "there is only one core";
  }

  /// The threads of a worker that is started under these words.
  std::size_t of(const Words& starter, const std::string& command) {
    service_.reset();
    start(starter + Words{kSagitta, command, "--device", "cpu"});
    return status()["workers"][0]["devices"].size();
  }

  /// The different affinity masks of the service's threads.
  [[nodiscard]] std::set<std::string> masks() const {
    std::set<std::string> found;
    for (const auto& thread : std::filesystem::directory_iterator(fmt::format("/proc/{}/task", service_->pid()))) {
      const std::string text = text_of(thread.path() / "status");
      std::string mask;
      std::istringstream(text.substr(text.find("Cpus_allowed_list:"))) >> mask >> mask;
      found.insert(mask);
    }
    return found;
  }

  Words cpus_;
  std::size_t usual_ = 0;
};

TEST_F(Threads, OpenMpVariablesChangeNothingButTasksetDoes) {
  const auto usual_masks = masks();
  for (const std::string& variable :
       Words{"OMP_PROC_BIND=spread", "OMP_PLACES={" + cpus_[0] + "}", "GOMP_CPU_AFFINITY=" + cpus_[0]}) {
    EXPECT_EQ(of({"env", variable}, "serve"), usual_) << variable;
    EXPECT_EQ(masks(), usual_masks) << variable;
  }
  EXPECT_EQ(of({"env", "OMP_PROC_BIND=true"}, "launch"), usual_);
  EXPECT_EQ(of({"taskset", "-c", cpus_[1], "env", "GOMP_CPU_AFFINITY=" + cpus_[0] + "," + cpus_[1]}, "serve"), 1);
  EXPECT_EQ(masks(), std::set{cpus_[1]});
}

}  // namespace
}  // namespace sagitta::testing
