// The GPUs of this process. A build links one of: the CUDA code, the same code over the tests' emulator, or
// no_gpus.cpp.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tracking/backends/device.hpp"

namespace sagitta::cuda {

struct Card {
  int index;  ///< in this process, as CUDA_VISIBLE_DEVICES has it
  std::string uuid;
  std::string pci_address;
};

struct Gpus {
  std::vector<Card> cards;  ///< in an order that all processes of a host agree on
  std::string why_none;
};

Gpus find_gpus();
/// For the calling thread's use. Throws DeviceError.
std::unique_ptr<tracking::Device> open_gpu(int index);
/// The version of CUDA that the program was built with, or "none".
std::string toolkit_version();

}  // namespace sagitta::cuda
