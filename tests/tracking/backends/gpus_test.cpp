#include "tracking/backends/cuda/gpus.hpp"

#include <set>

#include "io/toml/detector_file.hpp"
#include "tests/emulator/faults.hpp"
#include "tests/support/imperfections.hpp"
#include "tests/tracking/backends/same_results.hpp"
#include "worker/node.hpp"

namespace sagitta::testing {
namespace {

using emulator::machine;

class EmulatedGpu : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!cpu::vector_targets().front().fuses) GTEST_SKIP() << "this CPU has no fused multiply-add";
  }

  void TearDown() override {
    resume();
    node_.reset();
    std::destroy_at(&machine());
    std::construct_at(&machine());
  }

  static void resume() {
    machine().stalled_gpu = -1;
    machine().stalled_gpu.notify_all();
  }

  void make_events(int count, int tracks) {
    for (int event = 0; event < count; ++event)
      events_.push_back(simulation::simulate(toy_, {.tracks = tracks}, event).hits);
  }

  void start_node() {
    node_.emplace(worker::choose_devices(worker::DeviceKind::kCuda, 0, 1, {}).openers, cores_, wakeup_);
  }

  void submit(std::size_t first, std::size_t end) {
    std::vector<worker::Task> tasks;
    for (std::size_t event = first; event < end; ++event) tasks.push_back({event, plan_, {events_[event].columns()}});
    node_->submit(std::move(tasks));
  }

  /// Each must come once, and be the CPU's.
  void take_answers() {
    wakeup_.wait(std::chrono::milliseconds(20));
    for (Answer& answer : node_->gather()) {
      EXPECT_TRUE(answered_.insert(answer.id).second);
      const HitColumns hits = events_[answer.id].columns();
      EXPECT_TRUE(identical(std::move(answer.result).take_outcome(),
                            cpu::CpuDevice().reconstruct(plan_, std::span(&hits, 1)).front()));
    }
  }

  void await_answers(std::size_t count) {
    for (int turn = 0; answered_.size() < count && turn < 10'000; ++turn) take_answers();
    EXPECT_GE(answered_.size(), count);
  }

  std::uint64_t events_on_cpu() const {
    std::uint64_t events = 0;
    for (const worker::DeviceWork& work : node_->device_work()) events += work.fallbacks.events_on_cpu;
    return events;
  }

  void work_through_all() {
    submit(0, events_.size());
    await_answers(events_.size());
  }

  const Detector toy_ = detector_named("toy");
  const std::shared_ptr<const tracking::Plan> plan_ = plan_for(toy_);
  std::vector<Hits> events_;
  std::set<std::uint64_t> answered_;
  const worker::Cores cores_{{}};
  const Wakeup wakeup_;
  std::optional<worker::Node> node_;
};

class EmulatedGpuOnEachSample : public EmulatedGpu, public ::testing::WithParamInterface<Sample> {};
INSTANTIATE_TEST_SUITE_P(, EmulatedGpuOnEachSample, ::testing::ValuesIn(all_samples()), [](const auto& given) {
  std::string name = given.param.name;
  std::ranges::replace(name, '-', '_');
  return name;
});

TEST_P(EmulatedGpuOnEachSample, KernelsGiveTheBitsOfTheCpu) {
  const Sample& sample = GetParam();
  expect_same(*cuda::open_gpu(0), plan_for(detector_named(sample.detector), sample.search),
              std::vector{sample.bound(2, 0.3), SharedHits{}, sample.bound(3, 0.02)});
}

TEST_F(EmulatedGpu, EveryPassOfEveryDetectorGivesThemInAnyOrderOfThreads) {
  for (const DetectorText& file : built_in_detectors()) {
    SCOPED_TRACE(file.name);
    Detector detector = parse_detector(file);
    // Layers that often miss call for the automaton.
    for (Layer& layer : detector.layers) layer.efficiency = std::min(layer.efficiency, 0.9F);
    ++machine().order_seed;
    expect_same(
        *cuda::open_gpu(0), plan_for(detector, {.min_pt = 0.3F, .displaced = true}),
        {simulation::simulate(
             detector, {.tracks = 100, .min_pt = 0.3, .hit_efficiency = 0.9, .noise = 0.2, .displaced_jets = 2}, 1)
             .hits});
  }
}

TEST_F(EmulatedGpu, SpoiltEventsGiveThemTooAndSoDoOtherVectorWidths) {
  for (const char* name : {"toy", "toy-2d", "odd"}) {
    SCOPED_TRACE(name);
    const Detector detector = detector_named(name);
    simulation::Random random(1);
    auto spoilt = with_dead_sector(simulation::simulate(detector, {.tracks = 150, .noise = 0.1}, 1), {2, 5, 7});
    repeat_hits(spoilt, 7);
    add_noise(spoilt, detector.layers[3], 2000, 0.02, 20, random);
    SimulatedEvent crowded;
    for (int layer = 1; layer < 5; ++layer) add_noise(crowded, detector.layers[layer], 300, 0.05, 60, random);
    const auto plan = plan_for(detector);
    expect_same(*cuda::open_gpu(0), plan, {spoilt.hits, crowded.hits});
    for (const cpu::VectorTarget& target : cpu::vector_targets()) {
      cpu::CpuDevice device(target);
      device.set_threads(2);
      if (target.fuses) expect_same(device, plan, {spoilt.hits, crowded.hits});
    }
  }
}

TEST_F(EmulatedGpu, FullListsAreRedoneWithMoreRoomAndCounted) {
  const Detector plane = detector_named("toy-2d");
  const auto gpu = cuda::open_gpu(0);
  expect_same(*gpu, plan_for(plane), {simulation::simulate(plane, {.tracks = 1800}, 1).hits});
  EXPECT_GE(gpu->take_fallbacks().events_redone, 1);
}

TEST_F(EmulatedGpu, SteadyBatchesTakeOneCopyEachWayAndOneWaitAndAllocateNothing) {
  make_events(6, 100);
  const auto gpu = cuda::open_gpu(0);
  gpu->set_threads(2);
  for (int warming = 0; warming < 2; ++warming) expect_same(*gpu, plan_, events_);
  machine().allocations = machine().uploads = machine().downloads = machine().waits = 0;
  expect_same(*gpu, plan_, events_);
  EXPECT_EQ(machine().allocations, 0);
  EXPECT_EQ(machine().uploads, 1);
  EXPECT_EQ(machine().downloads, 1);
  EXPECT_EQ(machine().waits, 1);
}

TEST_F(EmulatedGpu, ResultsLargerThanGuessedAreFetchedWhole) {
  const Detector planes = detector_named("half-planes");
  const auto gpu = cuda::open_gpu(0);
  expect_same(*gpu, plan_for(planes), {simulation::simulate(planes, {.tracks = 100, .max_eta = 2.5}, 1).hits});
  EXPECT_EQ(machine().downloads, 2);
}

TEST_F(EmulatedGpu, ExhaustedMemorySplitsTheBatchOverSeveralStreams) {
  make_events(30, 100);
  const auto gpu = cuda::open_gpu(0);
  machine().largest_allocation = 2'000'000;
  expect_same(*gpu, plan_, events_);
  EXPECT_GE(gpu->take_fallbacks().batches_split, 1);
  EXPECT_EQ(machine().most_busy_streams, 6);
  expect_same(*gpu, plan_, events_);
  EXPECT_EQ(gpu->take_fallbacks(), tracking::FallbackCounts{});
}

TEST_F(EmulatedGpu, ALaunchThatFindsNoMemorySplitsTheBatch) {
  make_events(4, 100);
  const auto gpu = cuda::open_gpu(0);
  machine().next_launch_lacks_memory = true;
  expect_same(*gpu, plan_, events_);
  EXPECT_EQ(gpu->take_fallbacks().batches_split, 1);
}

TEST_F(EmulatedGpu, BatchesOfASlowDeviceShrink) {
  make_events(20, 1000);
  const auto gpu = cuda::open_gpu(0);
  const std::size_t at_first = gpu->batch_hits();
  gpu->reconstruct(plan_, columns_of(events_));  // an emulator is hundreds of times too slow for the budget
  EXPECT_LT(gpu->batch_hits(), at_first);
}

TEST_F(EmulatedGpu, OnlyTheEventThatIsTooLargeGoesToTheCpu) {
  make_events(5, 30);
  events_[2] = simulation::simulate(toy_, {.tracks = 3000}, 1).hits;
  machine().gpus = 1;
  start_node();
  machine().largest_allocation = 2'000'000;
  work_through_all();
  EXPECT_EQ(events_on_cpu(), 1);
  EXPECT_EQ(node_->devices_retired(), 0);
}

TEST_F(EmulatedGpu, NodeRetiresAGpuThatFailsAndLosesNothing) {
  make_events(20, 30);
  events_[7].x[0] = emulator::kFailingX;
  start_node();
  work_through_all();
  EXPECT_EQ(node_->devices_retired(), 1);
  EXPECT_GE(events_on_cpu(), 1);
}

TEST_F(EmulatedGpu, OfEightGpusTheOneThatIsWrongAtStartUpIsLeftOut) {
  make_events(16, 30);
  machine().gpus = 8;
  machine().wrong_gpu = 5;
  start_node();
  const auto names = node_->device_names();
  ASSERT_EQ(names.size(), 8);
  for (int gpu = 0; gpu < 8; ++gpu) EXPECT_EQ(names[gpu].starts_with("cuda"), gpu != 5) << names[gpu];
  work_through_all();
}

TEST_F(EmulatedGpu, AStalledGpuHoldsUpOnlyItsOwnBatch) {
  make_events(30, 30);
  start_node();
  machine().stalled_gpu = 0;
  std::size_t held = 0;
  for (; !machine().is_stalling; ++held) {  // either GPU may take an event
    ASSERT_LT(held, events_.size() / 2);
    submit(held, held + 1);
    while (!machine().is_stalling && answered_.size() == held) take_answers();
  }
  submit(held, events_.size());
  await_answers(events_.size() - 1);
  EXPECT_FALSE(answered_.contains(held - 1));
  resume();
  await_answers(events_.size());
}

}  // namespace
}  // namespace sagitta::testing
