// The part of CUDA that Sagitta uses, on the CPU, so that tests run the real kernels and host code without a GPU.
//
// A block's threads are fibers that run in a shuffled order, each until it reaches a barrier, which exposes missing
// barriers and results that depend on order. Work on a stream is done only when it is waited for, which exposes
// missing waits, and device memory starts as garbage. It cannot see a missing atomic.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

// NOLINTBEGIN: these are CUDA's own names
#define __global__
#define __device__
#define __launch_bounds__(...)
#define __shared__ static thread_local
#define CUDART_VERSION 0

enum cudaError_t {
  cudaSuccess = 0,
  cudaErrorMemoryAllocation = 2,
  cudaErrorInsufficientDriver = 35,
  cudaErrorLaunchFailure = 719
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice = 1, cudaMemcpyDeviceToHost = 2 };
constexpr unsigned cudaStreamNonBlocking = 1;

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned nx = 1, unsigned ny = 1, unsigned nz = 1) : x(nx), y(ny), z(nz) {}
};

struct cudaDeviceProp {
  char name[256];
  struct {
    char bytes[16];
  } uuid;
  int pciDomainID, pciBusID, pciDeviceID;
};

using cudaStream_t = struct EmulatedStream*;

struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  cudaStream_t stream;
};

inline thread_local constinit dim3 threadIdx, blockIdx, gridDim;

void __syncthreads();
inline int atomicAdd(int* word, int amount) { return (*word += amount) - amount; }
cudaError_t cudaGetLastError();
const char* cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device);
cudaError_t cudaMalloc(void** memory, std::size_t bytes);
cudaError_t cudaMallocHost(void** memory, std::size_t bytes);
cudaError_t cudaFree(void* memory);
cudaError_t cudaFreeHost(void* memory);
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream);
cudaError_t emulate_launch(const cudaLaunchConfig_t& config, std::function<void()> thread);

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments... arguments) {
  return emulate_launch(*config, [=] { kernel(arguments...); });
}
// NOLINTEND
