#include <cuda_runtime.h>

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <random>
#include <span>
#include <utility>
#include <vector>

#include "tests/emulator/faults.hpp"
#include "tracking/backends/cuda/kernels.hpp"

struct EmulatedStream {
  std::vector<std::function<void()>> work;
  bool has_failed = false;
  int gpu = 0;
  std::minstd_rand order{sagitta::emulator::machine().order_seed};
};

namespace sagitta::emulator {
namespace {

namespace context = boost::context;

thread_local int current_gpu = 0;
thread_local context::fiber* scheduler = nullptr;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

std::vector<unsigned> shuffled(unsigned count, std::minstd_rand& order) {
  std::vector<unsigned> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::ranges::shuffle(numbers, order);
  return numbers;
}

void run_block(const std::vector<unsigned>& threads, const std::function<void()>& body) {
  thread_local const context::pooled_fixedsize_stack kStacks(std::size_t{64} << 10);
  std::vector<std::pair<unsigned, context::fiber>> waiting;
  const auto resume = [&](unsigned thread, context::fiber fiber) {
    threadIdx = dim3(thread, 0, 0);
    if (context::fiber blocked = std::move(fiber).resume()) waiting.emplace_back(thread, std::move(blocked));
  };
  for (const unsigned thread : threads) {
    resume(thread,
           context::fiber(std::allocator_arg, context::pooled_fixedsize_stack(kStacks), [&](context::fiber&& caller) {
             scheduler = &caller;
             body();
             return std::move(caller);
           }));
  }
  while (!waiting.empty()) {
    for (auto& [thread, fiber] : std::exchange(waiting, {})) resume(thread, std::move(fiber));
  }
}

cudaError_t allocate(void** memory, std::size_t bytes) {
  ++machine().allocations;
  *memory = ::operator new(bytes, std::align_val_t{256});
  std::memset(*memory, 0xCD, bytes);
  return cudaSuccess;
}

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work) {
  if (stream->gpu != current_gpu) std::abort();
  if (stream->work.empty())
    machine().most_busy_streams = std::max<int>(machine().most_busy_streams, ++machine().busy_streams);
  stream->work.push_back(std::move(work));
  return stream->has_failed ? cudaErrorLaunchFailure : cudaSuccess;
}

}  // namespace

Machine& machine() {
  static Machine one;
  return one;
}

}  // namespace sagitta::emulator

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
namespace emulator = sagitta::emulator;

void __syncthreads() {
  boost::context::fiber* const own = emulator::scheduler;
  *own = std::move(*own).resume();
  emulator::scheduler = own;
}

cudaError_t emulate_launch(const cudaLaunchConfig_t& config, std::function<void()> thread) {
  if (emulator::machine().next_launch_lacks_memory.exchange(false)) return cudaErrorMemoryAllocation;
  return emulator::enqueue(config.stream, [config, thread = std::move(thread)] {
    gridDim = config.gridDim;
    const auto threads = emulator::shuffled(config.blockDim.x, config.stream->order);
    for (const unsigned block : emulator::shuffled(gridDim.x * gridDim.y, config.stream->order)) {
      blockIdx = dim3(block % gridDim.x, block / gridDim.x, 0);
      emulator::run_block(threads, thread);
    }
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  const std::span floats(static_cast<const float*>(from), kind == cudaMemcpyHostToDevice ? bytes / sizeof(float) : 0);
  if (std::ranges::contains(floats, emulator::kCrashingX)) (void)std::raise(SIGKILL);
  stream->has_failed = stream->has_failed || std::ranges::contains(floats, emulator::kFailingX);
  ++(kind == cudaMemcpyHostToDevice ? emulator::machine().uploads : emulator::machine().downloads);
  return emulator::enqueue(stream, [=] {
    std::memcpy(to, from, bytes);
    constexpr std::size_t kWordOfAParameter = 1 + sagitta::cuda::kWordsPerEvent + sagitta::kZ0;
    if (kind == cudaMemcpyDeviceToHost && stream->gpu == emulator::machine().wrong_gpu)
      static_cast<std::uint32_t*>(to)[kWordOfAParameter] ^= 1U << 29;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  ++emulator::machine().waits;
  if (emulator::machine().stalled_gpu == stream->gpu) emulator::machine().is_stalling = true;
  emulator::machine().stalled_gpu.wait(stream->gpu);
  if (stream->has_failed) return cudaErrorLaunchFailure;
  if (!stream->work.empty()) --emulator::machine().busy_streams;
  for (const auto& work : std::exchange(stream->work, {})) work();
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  return bytes > emulator::machine().largest_allocation ? cudaErrorMemoryAllocation : emulator::allocate(memory, bytes);
}

cudaError_t cudaMallocHost(void** memory, std::size_t bytes) { return emulator::allocate(memory, bytes); }
cudaError_t cudaFreeHost(void* memory) { return cudaFree(memory); }

cudaError_t cudaFree(void* memory) {
  ::operator delete(memory, std::align_val_t{256});
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned /*flags*/, int /*priority*/) {
  *stream = new EmulatedStream{.gpu = emulator::current_gpu};
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = emulator::machine().gpus;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  *properties = {"emulator", {{static_cast<char>(device)}}, 0xFFFF, device, 0};
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  emulator::current_gpu = device;
  return cudaSuccess;
}

cudaError_t cudaGetLastError() { return cudaSuccess; }
const char* cudaGetErrorString(cudaError_t /*error*/) { return "an injected fault"; }
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
