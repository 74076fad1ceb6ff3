#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "common/system/worker_share.hpp"
#include "tracking/backends/device.hpp"
#include "worker/device_kind.hpp"

namespace sagitta::worker {

struct DeviceOpener {
  /// Called on the thread that will use the device. Throws DeviceError.
  std::function<std::unique_ptr<tracking::Device>()> open;
  int cores = 1;
  std::string pci_address;  ///< of a GPU
};

struct DeviceChoice {
  std::vector<DeviceOpener> openers;  ///< one for each thread
  std::string remark;                 ///< why `auto` uses no GPU
};

/// One thread for each of this worker's GPUs, and one for each core that is left; `threads` in all unless it is 0.
/// Then a GPU also gets a few cores for the host's part of its batches.
/// Throws SettingsError if CUDA is asked for and there is none.
DeviceChoice choose_devices(DeviceKind kind, int threads, int cores, WorkerShare gpu_share);

/// The same for two processes exactly when they see the same GPUs.
std::string describe_gpus();

}  // namespace sagitta::worker
