// Real programs, real mpirun and real sockets.
#pragma once

#include <nlohmann/json.hpp>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace sagitta::testing {

inline constexpr const char* kSagitta = SAGITTA_PROGRAM;
/// The same program with two emulated GPUs, which fail on cue.
inline constexpr const char* kEmulated = SAGITTA_EMULATED_PROGRAM;

class ServiceTest : public ::testing::Test {
 protected:
  void TearDown() override {
    if (HasFailure() && service_) std::cerr << "the service said:\n" << service_->output();
  }

  /// Fills "events", and "expected" with what `find` makes of them.
  void simulate(int events, int tracks) {
    ASSERT_EQ(run({kSagitta, "simulate", "--out", folder_ / "events", "--events", std::to_string(events), "--tracks",
                   std::to_string(tracks)})
                  .status,
              0);
    ASSERT_EQ(run(find("expected")).status, 0);
  }

  /// The words end with `serve` or `launch` and its options.
  void start(const Words& words) {
    service_ = std::make_unique<Process>(words + Words{"--listen", endpoint_});
    ASSERT_TRUE(eventually([&] { return service_->has_ended() || service_->output().contains("listening on"); }));
    ASSERT_FALSE(service_->has_ended());
  }
  void launch(int workers, const Words& more = {}) {
    start(Words{kSagitta, "launch", "--device", "cpu", "--workers", std::to_string(workers)} + more);
  }

  [[nodiscard]] Words find(const std::string& out) const {
    return {kSagitta, "find", folder_ / "events", "--detector", "toy", "--device", "cpu", "--out", folder_ / out};
  }
  [[nodiscard]] Words feed(const std::string& out) const {
    return {kSagitta, "feed", folder_ / "events", "--detector", "toy", "--to", endpoint_, "--out", folder_ / out};
  }
  [[nodiscard]] Words stop() const { return {kSagitta, "stop", "--to", endpoint_}; }

  /// An empty object if the service does not answer.
  [[nodiscard]] nlohmann::json status() const {
    const Finished asked = run({kSagitta, "status", "--json", "--to", endpoint_, "--timeout", "1"});
    return asked.status == 0 ? nlohmann::json::parse(asked.output) : nlohmann::json::object();
  }

  [[nodiscard]] std::vector<pid_t> ranks() const {
    const auto now = status();
    std::vector<pid_t> pids;
    for (const char* kind : {"masters", "workers"}) {
      for (const auto& rank : now.at(kind)) pids.push_back(rank.at("pid"));
    }
    return pids;
  }

  void wait_for_work() const {
    ASSERT_TRUE(eventually([&] { return status().value("events_done", 0) > 0; }));
  }
  static void expect_gone(const std::vector<pid_t>& pids) {
    EXPECT_TRUE(eventually([&] { return std::ranges::none_of(pids, is_running); }, std::chrono::seconds(15)));
  }
  void expect_as_find(const std::string& out) const {
    EXPECT_TRUE(tables_in(folder_ / out) == tables_in(folder_ / "expected")) << out;
  }
  void expect_success(Process& feeder, const std::string& out) const {
    EXPECT_EQ(feeder.wait(), 0) << feeder.output();
    expect_as_find(out);
  }

  ScratchFolder folder_;
  std::string endpoint_ = free_endpoint();
  std::unique_ptr<Process> service_;
};

}  // namespace sagitta::testing
