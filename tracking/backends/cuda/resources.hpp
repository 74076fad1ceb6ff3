// Owners of what the CUDA runtime hands out.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <new>
#include <string>

#include "tracking/backends/device.hpp"

namespace sagitta::cuda {

/// Exhausted memory leaves the device usable, and throws std::bad_alloc. Any other error throws DeviceError.
inline void check(cudaError_t status) {
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw std::bad_alloc();
  }
  if (status != cudaSuccess) throw tracking::DeviceError(std::string("CUDA: ") + cudaGetErrorString(status));
}

enum class Memory : std::uint8_t { kDevice, kPinned };

/// Grows to the largest size asked for, so a steady stream of events allocates nothing.
template <Memory kWhere>
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  Buffer(Buffer&&) = delete;
  Buffer& operator=(Buffer&&) = delete;
  ~Buffer() { release(); }

  /// Growing loses the contents.
  void reserve(std::size_t bytes) {
    if (bytes <= size_) return;
    release();
    const std::size_t size = bytes + bytes / 4;
    void* data = nullptr;
    check(kWhere == Memory::kDevice ? cudaMalloc(&data, size) : cudaMallocHost(&data, size));
    data_ = data;
    size_ = size;
  }

  template <class T = std::byte>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(data_);
  }

  void release() {
    if (data_ != nullptr) kWhere == Memory::kDevice ? cudaFree(data_) : cudaFreeHost(data_);
    data_ = nullptr;
    size_ = 0;
  }

 private:
  void* data_ = nullptr;
  std::size_t size_ = 0;
};

class Stream {
 public:
  /// A more urgent stream's blocks go first. CUDA counts priorities down from 0, and clamps them to the card's range.
  explicit Stream(int urgency = 0) { check(cudaStreamCreateWithPriority(&stream_, cudaStreamNonBlocking, -urgency)); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  Stream(Stream&&) = delete;
  Stream& operator=(Stream&&) = delete;
  ~Stream() { cudaStreamDestroy(stream_); }

  template <class Kernel, class... Arguments>
  void launch(Kernel kernel, dim3 blocks, int threads, Arguments... arguments) const {
    cudaLaunchConfig_t config{};
    config.gridDim = blocks;
    config.blockDim = dim3(threads);
    config.stream = stream_;
    check(cudaLaunchKernelEx(&config, kernel, arguments...));
  }
  void upload(void* device, const void* host, std::size_t bytes) const {
    check(cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, stream_));
  }
  void download(void* host, const void* device, std::size_t bytes) const {
    check(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream_));
  }
  void wait() const { check(cudaStreamSynchronize(stream_)); }

 private:
  cudaStream_t stream_ = nullptr;
};

}  // namespace sagitta::cuda
