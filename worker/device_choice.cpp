#include "worker/device_choice.hpp"

#include <algorithm>

#include "common/system/host.hpp"
#include "tracking/backends/cpu/cpu_device.hpp"
#include "tracking/backends/cuda/gpus.hpp"
#include "tracking/backends/self_test.hpp"

namespace sagitta::worker {

namespace {

std::unique_ptr<tracking::Device> open_tested_gpu(int index) {
  std::unique_ptr<tracking::Device> gpu = cuda::open_gpu(index);
  cpu::CpuDevice core;
  try {
    tracking::check_against(*gpu, core);
  } catch (const tracking::DeviceError& error) {
    throw tracking::DeviceError(gpu->name() + ": " + error.what());
  }
  return gpu;
}

}  // namespace

DeviceChoice choose_devices(DeviceKind kind, int threads, int cores, WorkerShare gpu_share) {
  DeviceChoice choice;
  int taken = 0;
  if (kind != DeviceKind::kCpu) {
    const cuda::Gpus gpus = cuda::find_gpus();
    for (int place = gpu_share.index;
         place < std::ssize(gpus.cards) && (threads == 0 || std::ssize(choice.openers) < threads);
         place += gpu_share.count) {
      const cuda::Card& card = gpus.cards[place];
      choice.openers.push_back({[index = card.index] { return open_tested_gpu(index); }, 1, card.pci_address});
    }
    const std::string why = gpus.cards.empty() ? gpus.why_none : "other workers on this host have them all";
    if (choice.openers.empty() && kind == DeviceKind::kCuda) throw SettingsError("--device cuda finds no GPU: " + why);
    if (choice.openers.empty()) choice.remark = "no GPU (" + why + "); using the CPU";
    // A core copies and finalizes many more events for a GPU than it could reconstruct itself.
    constexpr int kMostCoresPerGpu = 12;
    for (DeviceOpener& opener : choice.openers) {
      if (threads == 0)
        opener.cores =
            std::clamp(cores / (static_cast<int>(choice.openers.size()) * (kind == DeviceKind::kCuda ? 1 : 2)), 1,
                       kMostCoresPerGpu);
      taken += opener.cores;
    }
  }
  for (; kind != DeviceKind::kCuda && taken < (threads > 0 ? threads : cores); ++taken)
    choice.openers.push_back({[] { return std::make_unique<cpu::CpuDevice>(); }});
  return choice;
}

/// Under Slurm each rank may call its own card 0, so the cards' numbers cannot tell.
std::string describe_gpus() {
  std::string description = host_name();
  for (const cuda::Card& card : cuda::find_gpus().cards) description += '\n' + card.uuid;
  return description;
}

}  // namespace sagitta::worker
