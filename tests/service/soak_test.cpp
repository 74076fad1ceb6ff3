#include <atomic>
#include <csignal>
#include <random>
#include <thread>

#include "client/feeder.hpp"
#include "io/toml/menu_file.hpp"
#include "tests/service/fixture.hpp"
#include "tests/support/samples.hpp"
#include "tracking/backends/cpu/cpu_device.hpp"

namespace sagitta::testing {
namespace {

int from_environment(const char* name, int usual) {
  const char* value = secure_getenv(name);
  return value != nullptr ? std::stoi(value) : usual;
}

/// The parameter tells whether the hits go by shared memory.
class Soak : public ServiceTest, public ::testing::WithParamInterface<bool> {
 protected:
  static constexpr int kFeeders = 3;

  void SetUp() override {
    const Detector toy = detector_named("toy");
    const auto plan = plan_for(toy, {.menu = parse_menu("default", default_menu_text())});
    for (int event = 0; event < 61; ++event) {
      pool_.push_back(std::make_shared<const Hits>(
          simulation::simulate(toy, {.tracks = event % 10 == 9 ? 3000 : 5 * event}, event).hits));
      expected_.emplace_back(cpu::CpuDevice().reconstruct(plan, pool_.back()->columns()));
    }
  }

  void feed_all(int events) {
    client::FeederConfig config{.endpoints = {endpoint_}, .timeout = std::chrono::seconds(100)};
    config.settings.detector_name = "toy";
    const auto connected = client::open_feeder(config);
    Reconstructor& feeder = *connected;
    std::vector<int> answers(events);
    for (int submitted = 0, answered = 0; answered < events;) {
      // The faults set the pace, so that each finds events on their way.
      for (; submitted < events && submitted * kFeeders < allowed_ && feeder.has_room(); ++submitted)
        feeder.submit(submitted, {pool_[submitted % pool_.size()]->columns()});
      for (Answer& answer : feeder.collect(std::chrono::milliseconds(20))) {
        ++answers.at(answer.id), ++answered, ++answered_;
        different_ += identical(std::move(answer.result).take_outcome(), expected_[answer.id % pool_.size()]) ? 0 : 1;
      }
    }
    EXPECT_EQ(std::ranges::count(answers, 1), events);
  }

  /// Kills or stops a master or a worker, and returns the largest resident memory among the ranks before that.
  double strike(std::mt19937& random) {
    nlohmann::json now;
    EXPECT_TRUE(eventually([&] { return !(now = status()).empty(); }));
    std::vector<pid_t> ranks;
    for (const char* kind : {"masters", "workers"}) {
      for (const auto& rank : now.at(kind)) {
        if (rank["state"] == "ready") ranks.push_back(rank["pid"]);
      }
    }
    double largest = 0;
    for (const pid_t rank : ranks) largest = std::max(largest, megabytes_of(rank, "VmHWM"));
    const pid_t victim = ranks[random() % ranks.size()];
    const auto kind = random() % 3;
    kill(victim, kind == 0 ? SIGKILL : SIGSTOP);
    if (kind == 1) {
      std::this_thread::sleep_for(std::chrono::milliseconds(random() % 4000));
      if (is_running(victim)) kill(victim, SIGCONT);
    }
    return largest;
  }

  std::vector<std::shared_ptr<const Hits>> pool_;
  std::vector<Outcome> expected_;
  std::atomic<int> allowed_ = 0, answered_ = 0, different_ = 0;
};

INSTANTIATE_TEST_SUITE_P(TwoMasters, Soak, ::testing::Bool(),
                         [](const auto& shares) { return shares.param ? "SharedMemory" : "Tcp"; });

TEST_P(Soak, NoEventIsLostDoubledOrChanged) {
  const int faults = from_environment("SAGITTA_SOAK_FAULTS", 5);
  const int each = (from_environment("SAGITTA_SOAK_EVENTS", 9000) + kFeeders - 1) / kFeeders;
  const int stride = each * kFeeders / (faults + 1);
  std::mt19937 random(from_environment("SAGITTA_SOAK_SEED", 1));
  launch(4, Words{"--masters", "2"} + (GetParam() ? Words{} : Words{"--no-shared-memory"}));
  std::array<double, 2> rank_memory{};
  std::array<double, 2> own_memory{};
  {
    std::vector<std::jthread> feeders(kFeeders);
    for (auto& feeder : feeders) feeder = std::jthread([&] { EXPECT_NO_THROW(feed_all(each)); });
    for (int fault = 1; fault <= faults && !HasFailure(); ++fault) {
      allowed_ = (fault + 1) * stride;
      EXPECT_TRUE(eventually([&] { return answered_ >= fault * stride - stride / 2; }, std::chrono::seconds(120)));
      const int half = 2 * fault > faults ? 1 : 0;
      rank_memory[half] = std::max(rank_memory[half], strike(random));
      own_memory[half] = megabytes_of(getpid(), "VmHWM");
    }
    allowed_ = each * kFeeders;
  }
  EXPECT_EQ(answered_, each * kFeeders);
  EXPECT_EQ(different_, 0);
  std::cout << answered_ << " events, " << faults << " faults; peak MB in the first and second half: ranks "
            << rank_memory[0] << ", " << rank_memory[1] << "; feeders " << own_memory[0] << ", " << own_memory[1]
            << '\n';
  if (SAGITTA_SANITIZED) return;
  EXPECT_LT(rank_memory[1], rank_memory[0] + 20);
  EXPECT_LT(own_memory[1], own_memory[0] + 20);
}

}  // namespace
}  // namespace sagitta::testing
