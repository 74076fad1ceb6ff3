
#include "tests/tracking/backends/same_results.hpp"
#include "worker/cores.hpp"
#include "worker/device_choice.hpp"

namespace sagitta::testing {
namespace {

TEST(Devices, ThreadsAndVectorWidthsGiveTheSameBits) {
  for (const Sample& sample : standard_samples()) {
    SCOPED_TRACE(sample.name);
    const auto plan = plan_for(detector_named(sample.detector), sample.search);
    const auto event = sample.simulate(1, 0.5);
    for (const cpu::VectorTarget& target : cpu::vector_targets()) {
      cpu::CpuDevice device(target);
      device.set_threads(3);
      if (target.fuses) expect_same(device, plan, {event.hits});
      validation::Score score;
      score.add(event.truth, validation::assignments_of(event.hits, device.reconstruct(plan, event.hits.columns())));
      EXPECT_GE(score.efficiency.value(), 0.975) << target.name;
    }
  }
}

TEST(Devices, TheyDoSoWithModulesCellsAndTimesToo) {
  for (const Sample& sample : std::span(all_samples()).subspan(standard_samples().size())) {
    SCOPED_TRACE(sample.name);
    const auto plan = plan_for(detector_named(sample.detector), sample.search);
    for (const cpu::VectorTarget& target : cpu::vector_targets()) {
      cpu::CpuDevice device(target);
      device.set_threads(3);
      if (target.fuses) expect_same(device, plan, std::vector{sample.bound(1)});
    }
  }
}

TEST(EmulatedGpus, WorkersOfAHostDivideItsGpusAndFillUpWithCores) {
  using worker::choose_devices, worker::DeviceKind;
  EXPECT_EQ(choose_devices(DeviceKind::kAuto, 0, 6, {}).openers.size(), 6);
  EXPECT_EQ(choose_devices(DeviceKind::kAuto, 0, 32, {}).openers.size(), 2 + 16);
  EXPECT_EQ(choose_devices(DeviceKind::kAuto, 0, 64, {}).openers.size(), 2 + 40);
  EXPECT_EQ(choose_devices(DeviceKind::kCuda, 0, 6, {1, 2}).openers.at(0).open()->name(), "cuda:1 emulator");
  EXPECT_EQ(choose_devices(DeviceKind::kCuda, 0, 6, {1, 2}).openers.size(), 1);
  EXPECT_THROW(choose_devices(DeviceKind::kCuda, 0, 6, {2, 3}), SettingsError);
  EXPECT_NE(choose_devices(DeviceKind::kAuto, 0, 6, {2, 3}).remark, "");
}

TEST(Devices, ThreadsOfGpusGetCoresNearThemAndNoCoreIsGivenTwice) {
  using Granted = std::vector<std::vector<int>>;
  const std::vector far_socket{4, 5, 6, 7};
  EXPECT_EQ(worker::grant({{}, {2, far_socket}, {3, far_socket}, {}, {}}, 8),
            (Granted{{0}, {4, 5}, {6, 7, 1}, {2}, {3}}));
  EXPECT_EQ(worker::grant({{}, {}}, 4), (Granted{{0, 1}, {2, 3}}));
  EXPECT_EQ(worker::grant({{1, {1}}, {}, {}}, 2), (Granted{{1}, {0, 1}, {0, 1}}));
}

}  // namespace
}  // namespace sagitta::testing
