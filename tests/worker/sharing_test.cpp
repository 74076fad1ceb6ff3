#include <gtest/gtest.h>
#include <pthread.h>

#include <array>
#include <set>

#include "proto/sagitta.pb.h"
#include "tests/support/process.hpp"
#include "tests/support/samples.hpp"
#include "tracking/vertexing/vertices.hpp"
#include "worker/node.hpp"
#include "worker/plan_cache.hpp"

namespace sagitta::testing {
namespace {

using namespace std::chrono_literals;
using worker::FairQueue;
using worker::Task;

/// One device, with time in hand. Streams are numbered from 0, and never run out of events.
class Turns : public ::testing::Test {
 protected:
  void add_stream(int priority, Clock::duration cost) {
    for (int event = 0; event < 2; ++event) queue_.push({.stream = costs_.size(), .priority = priority});
    costs_.push_back(cost);
  }

  /// Each stream's share of that time.
  std::vector<double> run_for(Clock::duration time) {
    std::vector<double> shares(costs_.size());
    for (Clock::duration spent{}; spent < time;) {
      FairQueue::Stream& stream = *queue_.next(true);
      const Task task = stream.tasks.front();
      stream.tasks.pop_front();
      queue_.charge(task.stream, costs_[task.stream]);
      queue_.push(task);
      spent += costs_[task.stream];
      shares[task.stream] += std::chrono::duration<double>(costs_[task.stream]) / time;
    }
    return shares;
  }

  FairQueue queue_{1};
  std::vector<Clock::duration> costs_;
};

TEST_F(Turns, StreamsShareTimeByPriorityWhateverTheirEventsCost) {
  add_stream(10, 100ms);
  add_stream(30, 1ms);
  add_stream(60, 7ms);
  const auto shares = run_for(100s);
  EXPECT_NEAR(shares[0], 0.1, 0.002);
  EXPECT_NEAR(shares[1], 0.3, 0.002);
  EXPECT_NEAR(shares[2], 0.6, 0.002);
}

TEST_F(Turns, LateStreamGetsItsShareAndNoMore) {
  add_stream(10, 1ms);
  run_for(100s);
  add_stream(10, 1ms);
  EXPECT_NEAR(run_for(1s)[1], 0.5, 0.02);
}

TEST_F(Turns, StreamThatWantedLittleGivesANewcomerNoLead) {
  add_stream(10, 1ms);
  queue_.push({.stream = 7, .priority = 10});
  queue_.find(7)->tasks.clear();
  run_for(100s);
  add_stream(10, 1ms);
  EXPECT_NEAR(run_for(1s)[1], 0.5, 0.02);
}

TEST_F(Turns, LongBatchIsPaidForThoughTheOtherStreamsQueueEmptiesAtEachOfItsOwn) {
  add_stream(10, 1s);
  queue_.push({.stream = 1, .priority = 10});
  queue_.charge(0, 1s);
  int batches = 0;
  for (; queue_.next(false) == queue_.find(1); ++batches) {
    queue_.find(1)->tasks.clear();
    queue_.charge(1, 10ms);
    queue_.push({.stream = 1, .priority = 10});
  }
  EXPECT_NEAR(batches, 100, 1);
}

/// A device that takes batches, and notes each. An event's cost in milliseconds is its first x.
class BatchDevice : public tracking::Device {
 public:
  explicit BatchDevice(std::vector<std::vector<float>>& batches) : batches_(batches) {}
  [[nodiscard]] std::string name() const override { return "imaginary"; }
  [[nodiscard]] std::size_t batch_hits() const override { return tracking::kMostBatchHits; }

 protected:
  void run(const std::shared_ptr<const tracking::Plan>& /*plan*/, std::span<const HitColumns> events, int /*growth*/,
           const Deliver& deliver) override {
    std::vector<float>& costs = batches_.emplace_back();
    for (std::size_t event = 0; event < events.size(); ++event) {
      std::this_thread::sleep_for(costs.emplace_back(events[event].x[0]) * 1ms);
      deliver(event, {});
    }
  }

 private:
  std::vector<std::vector<float>>& batches_;
};

TEST(SharedGpu, TakesOneStreamAtATimeAndFewOfItsEventsIfTheyAreCostly) {
  static constexpr std::array<float, 2> kCosts{50, 0};
  constexpr std::array<std::size_t, 2> kEvents{4, 1000};
  const auto plan = plan_for(detector_named("toy"));
  std::vector<Task> tasks;
  for (const std::size_t stream : {0, 1}) {
    const auto column = std::span(kCosts).subspan(stream, 1);
    tasks.insert(tasks.end(), kEvents[stream], {0, plan, {{column, column, column}}, stream});
  }
  std::vector<std::vector<float>> batches;
  const worker::Cores cores({});
  const Wakeup wakeup;
  worker::Node node({{[&] { return std::make_unique<BatchDevice>(batches); }}}, cores, wakeup);
  node.submit(tasks);
  std::size_t answers = 0;
  ASSERT_TRUE(eventually([&] { return (answers += node.gather().size()) == tasks.size(); }));
  EXPECT_EQ(std::ranges::count(batches, std::vector{kCosts[0]}), kEvents[0]);
  EXPECT_LT(batches.size(), kEvents[1] / 2);
}

/// A node of one device, on which an event of one hit takes no time, and any other lasts until it may end.
class SharedNode : public ::testing::Test {
 protected:
  class Device : public tracking::Device {
   public:
    explicit Device(SharedNode& test) : test_(test) {}
    [[nodiscard]] std::string name() const override { return "imaginary"; }
    [[nodiscard]] std::size_t batch_hits() const override { return 0; }

   protected:
    void run(const std::shared_ptr<const tracking::Plan>& /*plan*/, std::span<const HitColumns> events, int /*growth*/,
             const Deliver& deliver) override {
      if (events.front().size() > 1) {
        ++test_.begun_;
        while (!out_of_time() && !test_.may_end_) std::this_thread::sleep_for(100us);
        ++test_.ended_;
      }
      deliver(0, {});
    }

   private:
    SharedNode& test_;
  };

  void submit(std::uint64_t id, std::size_t hits, std::uint64_t stream, int priority) {
    const auto column = std::span(kOnes).first(hits);
    node_.submit({{id, plan_, {{column, column, column}}, stream, priority}});
  }

  bool comes_to(const std::function<bool()>& condition) {
    return eventually([&] {
      node_.charge_time(1ms, 1h);
      for (const Answer& answer : node_.gather()) answered_.insert(answer.id);
      return condition();
    });
  }

  static constexpr std::array<float, 2> kOnes{1, 1};
  std::atomic<int> begun_ = 0, ended_ = 0;
  std::atomic<bool> may_end_ = false;
  std::multiset<std::uint64_t> answered_;
  const std::shared_ptr<const tracking::Plan> plan_ = plan_for(detector_named("toy"));
  const worker::Cores cores_{{}};
  const Wakeup wakeup_;
  worker::Node node_{{{[this] { return std::make_unique<Device>(*this); }}}, cores_, wakeup_};
};

TEST_F(SharedNode, LongEventsPauseForAnotherStreamAndGoOnWhereTheyWere) {
  for (const std::uint64_t stream : {1, 2, 3}) submit(stream, 2, stream, 1);
  ASSERT_TRUE(comes_to([&] { return begun_ == 3; }));
  submit(4, 1, 4, 100);
  ASSERT_TRUE(comes_to([&] { return answered_.contains(4); }));
  EXPECT_EQ(ended_, 0);
  may_end_ = true;
  ASSERT_TRUE(comes_to([&] { return answered_.size() == 4; }));
  EXPECT_EQ(answered_, (std::multiset<std::uint64_t>{1, 2, 3, 4}));
  EXPECT_EQ(begun_, 3);
}

TEST_F(SharedNode, CancellingEndsRunningPausedAndQueuedEvents) {
  for (const std::uint64_t id : {10, 11, 12, 20, 21}) submit(id, 2, id / 10, 10);
  ASSERT_TRUE(comes_to([&] { return begun_ == 2; }));
  node_.cancel(1);
  node_.cancel(2);
  submit(30, 1, 3, 1);
  ASSERT_TRUE(comes_to([&] { return ended_ == 2 && !answered_.empty(); }));
  EXPECT_EQ(answered_, std::multiset<std::uint64_t>{30});
  EXPECT_EQ(begun_, 2);
}

TEST_F(SharedNode, EventGoesOnUnpausedWhenNoThreadCanBeStarted) {
  submit(1, 2, 1, 1);
  ASSERT_TRUE(comes_to([&] { return begun_ == 1; }));
  pthread_attr_t usual;
  pthread_attr_t impossible;
  pthread_getattr_default_np(&usual);
  pthread_attr_init(&impossible);
  pthread_attr_setstacksize(&impossible, std::size_t{1} << 60);
  pthread_setattr_default_np(&impossible);
  submit(2, 1, 2, 100);
  // By then it is long overdue for a pause.
  EXPECT_TRUE(comes_to([&] { return node_.device_work()[0].busy > 100ms; }));
  EXPECT_TRUE(answered_.empty());
  may_end_ = true;
  EXPECT_TRUE(comes_to([&] { return answered_.size() == 2; }));
  pthread_setattr_default_np(&usual);
  pthread_attr_destroy(&usual);
}

TEST_F(SharedNode, EndsWhileAnEventIsPaused) {
  for (const std::uint64_t stream : {1, 2}) submit(stream, 2, stream, 10);
  EXPECT_TRUE(comes_to([&] { return begun_ == 2; }));
}

TEST(PausedEvents, GiveTheSameBits) {
  const Detector toy = detector_named("toy");
  const auto plan = plan_for(toy, {.min_pt = 0.2F});
  const Hits hits = simulation::simulate(toy, {.tracks = 10'000}, 1).hits;
  const Outcome alone = cpu::CpuDevice().reconstruct(plan, hits.columns());
  const worker::Cores cores({});
  const Wakeup wakeup;
  worker::Node node(worker::choose_devices(worker::DeviceKind::kCpu, 2, 2, {}).openers, cores, wakeup);
  constexpr std::size_t kStreams = 4;
  for (std::uint64_t stream = 0; stream < kStreams; ++stream)
    node.submit({{stream, plan, {hits.columns()}, stream, 10}});
  std::size_t answers = 0;
  EXPECT_TRUE(eventually([&] {
    node.charge_time(1ms, 1h);
    for (Answer& answer : node.gather()) {
      EXPECT_TRUE(identical(std::move(answer.result).take_outcome(), alone));
      ++answers;
    }
    return answers == kStreams;
  }));
}

TEST(GivingUp, EndsTheSearchForDisplacedVertices) {
  const Detector toy = detector_named("toy");
  const auto plan = plan_for(toy, {.displaced = true});
  const Hits hits = simulation::simulate(toy, {.tracks = 10, .displaced_jets = 3}, 1).hits;
  const Reconstruction found = cpu::CpuDevice().reconstruct(plan, hits.columns());
  tracking::WorkControl control;
  for (const bool is_given_up : {false, true}) {
    Reconstruction tracks = found;
    for (Track& track : tracks.tracks) track.vertex = 0;
    control.set_given_up(is_given_up);
    EXPECT_EQ(tracking::find_displaced_vertices(*plan, hits.columns(), tracks, control).vertices.empty(), is_given_up);
  }
}

TEST(PlanCache, EqualSettingsShareAPlanAndWrongOnesGiveAnError) {
  const auto settings_of = [](const std::string& detector) {
    proto::Settings settings;
    settings.set_detector_name(detector);
    return settings.SerializeAsString();
  };
  worker::PlanCache planner;
  const auto first = planner.request(settings_of("toy"));
  const auto wrong = planner.request(settings_of("tyo"));
  EXPECT_EQ(planner.request(settings_of("toy")), first);
  ASSERT_TRUE(eventually([&] { return planner.advance(), !planner.is_busy(); }));
  EXPECT_EQ(std::get<0>(*first->outcome)->detector().name, "toy");
  EXPECT_TRUE(std::holds_alternative<EventError>(*wrong->outcome));
}

}  // namespace
}  // namespace sagitta::testing
