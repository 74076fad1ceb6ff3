#include <gtest/gtest.h>

#include "tests/emulator/faults.hpp"
#include "tests/support/samples.hpp"
#include "worker/cpu/cpu_device.hpp"
#include "worker/cuda/gpus.hpp"
#include "worker/node.hpp"

namespace sagitta::testing {
namespace {

std::vector<HitColumns> columns_of(const std::vector<Hits>& events) {
  std::vector<HitColumns> columns(events.size());
  std::ranges::transform(events, columns.begin(), &Hits::columns);
  return columns;
}

void expect_same(tracking::Device& device, const std::shared_ptr<const tracking::Plan>& plan,
                 const std::vector<Hits>& events) {
  const auto outcomes = device.reconstruct(plan, columns_of(events));
  const auto expected = cpu::CpuDevice().reconstruct(plan, columns_of(events));
  for (std::size_t event = 0; event < events.size(); ++event)
    EXPECT_TRUE(identical(outcomes[event], expected[event])) << device.name() << " event " << event;
}

TEST(Devices, ThreadsAndVectorWidthsGiveTheSameBits) {
  for (const Sample& sample : standard_samples()) {
    SCOPED_TRACE(sample.name);
    const auto plan = plan_for(detector_named(sample.detector), sample.search);
    const auto event = sample.simulate(1, 0.5);
    for (const cpu::VectorTarget& target : cpu::vector_targets()) {
      cpu::CpuDevice device(target);
      device.set_threads(3);
      if (target.fuses) expect_same(device, plan, {event.hits});
      analysis::Score score;
      score.add(event.truth, analysis::assignments_of(event.hits, device.reconstruct(plan, event.hits.columns())));
      EXPECT_GE(score.efficiency.value(), 0.975) << target.name;
    }
  }
}

TEST(EmulatedGpu, KernelsGiveTheBitsOfTheCpu) {
  if (!cpu::vector_targets().front().fuses) GTEST_SKIP() << "this CPU has no fused multiply-add";
  const auto gpu = cuda::open_gpu(0);
  for (const Sample& sample : standard_samples()) {
    SCOPED_TRACE(sample.name);
    expect_same(*gpu, plan_for(detector_named(sample.detector), sample.search),
                {sample.simulate(2, 0.5).hits, {}, sample.simulate(3, 0.02).hits});
  }
}

TEST(EmulatedGpu, FullListsAreRedoneWithMoreRoom) {
  const Detector plane = detector_named("toy-2d");
  expect_same(*cuda::open_gpu(0), plan_for(plane), {analysis::simulate(plane, {.tracks = 1800}, 1).hits});
}

TEST(EmulatedGpu, ExhaustedMemorySplitsTheBatchAndASteadyStreamAllocatesNothing) {
  const Detector toy = detector_named("toy");
  const auto plan = plan_for(toy);
  const std::vector<Hits> events(12, analysis::simulate(toy, {.tracks = 100}, 1).hits);
  const auto gpu = cuda::open_gpu(0);
  emulator::largest_allocation() = 2'000'000;
  expect_same(*gpu, plan, events);
  emulator::largest_allocation() = SIZE_MAX;
  expect_same(*gpu, plan, events);
  const std::size_t allocations = emulator::allocations();
  expect_same(*gpu, plan, events);
  EXPECT_EQ(emulator::allocations(), allocations);
}

std::map<std::uint64_t, Outcome> work_through(worker::Node& node, const Wakeup& wakeup,
                                              const std::shared_ptr<const tracking::Plan>& plan,
                                              const std::vector<Hits>& events) {
  std::vector<worker::Task> tasks;
  tasks.reserve(events.size());
  for (const Hits& hits : events) tasks.push_back({tasks.size(), plan, hits.columns(), nullptr});
  node.submit(std::move(tasks));
  std::map<std::uint64_t, Outcome> outcomes;
  for (int turn = 0; outcomes.size() < events.size() && turn < 1000; ++turn) {
    wakeup.wait(std::chrono::milliseconds(100));
    for (Answer& answer : node.gather()) EXPECT_TRUE(outcomes.emplace(answer.id, std::move(answer.outcome)).second);
  }
  return outcomes;
}

TEST(EmulatedGpu, NodeRetiresAGpuThatFailsAndLosesNothing) {
  const Detector toy = detector_named("toy");
  const auto plan = plan_for(toy);
  std::vector<Hits> events(20);
  for (std::size_t event = 0; event < events.size(); ++event)
    events[event] = analysis::simulate(toy, {.tracks = 30}, event).hits;
  events[7].x[0] = emulator::kFailingX;
  const worker::Cores cores({});
  const Wakeup wakeup;
  worker::Node node(worker::choose_devices(worker::DeviceKind::kCuda, 0, 1, {}).openers, cores, wakeup);
  const auto outcomes = work_through(node, wakeup, plan, events);
  const auto expected = cpu::CpuDevice().reconstruct(plan, columns_of(events));
  ASSERT_EQ(outcomes.size(), events.size());
  for (const auto& [id, outcome] : outcomes) EXPECT_TRUE(identical(outcome, expected[id]));
  EXPECT_EQ(node.devices_retired(), 1);
}

TEST(Devices, WorkersOfAHostDivideItsGpusAndFillUpWithCores) {
  using worker::choose_devices, worker::DeviceKind;
  EXPECT_EQ(choose_devices(DeviceKind::kAuto, 0, 6, {}).openers.size(), 6);
  EXPECT_EQ(choose_devices(DeviceKind::kCuda, 0, 6, {1, 2}).openers.at(0)()->name(), "cuda:1 emulator");
  EXPECT_EQ(choose_devices(DeviceKind::kCuda, 0, 6, {1, 2}).openers.size(), 1);
  EXPECT_THROW(choose_devices(DeviceKind::kCuda, 0, 6, {2, 3}), SettingsError);
  EXPECT_NE(choose_devices(DeviceKind::kAuto, 0, 6, {2, 3}).remark, "");
}

}  // namespace
}  // namespace sagitta::testing
