#include "tracking/backends/cuda/gpus.hpp"

namespace sagitta::cuda {

Gpus find_gpus() { return {{}, "this program was built without CUDA"}; }
std::unique_ptr<tracking::Device> open_gpu(int /*index*/) { throw tracking::DeviceError(find_gpus().why_none); }
std::string toolkit_version() { return "none"; }

}  // namespace sagitta::cuda
