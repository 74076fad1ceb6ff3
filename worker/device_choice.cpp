#include "worker/device_choice.hpp"

#include <cstdlib>

#include "worker/cores.hpp"
#include "worker/cpu/cpu_device.hpp"
#include "worker/cuda/gpus.hpp"

namespace sagitta::worker {

DeviceChoice choose_devices(DeviceKind kind, int threads, int cores, Share gpu_share) {
  DeviceChoice choice;
  if (kind != DeviceKind::kCpu) {
    const cuda::Gpus gpus = cuda::find_gpus();
    for (int index = gpu_share.index; index < gpus.count && (threads == 0 || std::ssize(choice.openers) < threads);
         index += gpu_share.count) {
      choice.openers.emplace_back([index] { return cuda::open_gpu(index); });
    }
    const std::string why = gpus.count == 0 ? gpus.why_none : "other workers on this host have them all";
    if (choice.openers.empty() && kind == DeviceKind::kCuda) throw SettingsError("--device cuda finds no GPU: " + why);
    if (choice.openers.empty()) choice.remark = "no GPU (" + why + "); using the CPU";
  }
  while (kind != DeviceKind::kCuda && std::ssize(choice.openers) < (threads > 0 ? threads : cores)) {
    choice.openers.emplace_back([] { return std::make_unique<cpu::CpuDevice>(); });
  }
  return choice;
}

std::string describe_gpus() {
  const char* visible = secure_getenv("CUDA_VISIBLE_DEVICES");
  return host_name() + '\n' + (visible != nullptr ? visible : "all");
}

}  // namespace sagitta::worker
