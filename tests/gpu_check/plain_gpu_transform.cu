#include <algorithm>
#include <cmath>

#include "tests/benchmark/plain_transform.hpp"
#include "tests/gpu_check/plain_gpu_transform.hpp"
#include "tracking/backends/cuda/resources.hpp"

namespace sagitta::testing {
namespace {

constexpr int kThreads = 256;

__global__ void to_polar(float* x_then_bin, float* y_then_radius, int count) {
  const auto hit = static_cast<int>(blockIdx.x * kThreads + threadIdx.x);
  if (hit >= count) return;
  const float x = x_then_bin[hit];
  const float y = y_then_radius[hit];
  x_then_bin[hit] = atan2f(y, x) * plain::kBinsPerRadian + plain::kSide;
  y_then_radius[hit] = sqrtf(x * x + y * y);
}

__global__ void vote(const float* bins, const float* radii, int count, std::uint16_t* accumulator) {
  __shared__ int row[plain::kSide];
  const auto thread = static_cast<int>(threadIdx.x);
  for (int bin = thread; bin < plain::kSide; bin += kThreads) row[bin] = 0;
  __syncthreads();  // the row is empty before any vote
  for (int hit = thread; hit < count; hit += kThreads)
    atomicAdd(&row[plain::bin_of(static_cast<int>(blockIdx.x), bins[hit], radii[hit])], 1);
  __syncthreads();  // and complete before it is written
  for (int bin = thread; bin < plain::kSide; bin += kThreads)
    accumulator[blockIdx.x * plain::kSide + bin] = static_cast<std::uint16_t>(row[bin]);
}

__global__ void count_maxima(const std::uint16_t* accumulator, int* peaks) {
  const std::uint16_t* const row = accumulator + static_cast<std::size_t>(blockIdx.x + 1) * plain::kSide;
  int found = 0;
  for (auto bin = static_cast<int>(threadIdx.x + 1); bin + 1 < plain::kSide; bin += kThreads)
    found += plain::is_peak(row - plain::kSide, row, row + plain::kSide, bin) ? 1 : 0;
  if (found > 0) atomicAdd(peaks, found);
}

}  // namespace

struct PlainGpuTransform::Resources {
  cuda::Stream stream;
  cuda::Buffer<cuda::Memory::kPinned> staged, counted;
  cuda::Buffer<cuda::Memory::kDevice> hits, accumulator, peaks;
};

PlainGpuTransform::PlainGpuTransform() : resources_(std::make_unique<Resources>()) {}
PlainGpuTransform::~PlainGpuTransform() = default;

std::vector<int> PlainGpuTransform::count_peaks(std::span<const HitColumns> events) {
  Resources& own = *resources_;
  std::size_t values = 0;
  for (const HitColumns& event : events) values += 2 * event.size();
  const std::size_t count_bytes = events.size() * sizeof(int);
  own.staged.reserve(values * sizeof(float));
  own.hits.reserve(values * sizeof(float));
  own.accumulator.reserve(sizeof(std::uint16_t) * plain::kSide * plain::kSide);
  own.counted.reserve(count_bytes);
  own.peaks.reserve(count_bytes);
  auto* staged = own.staged.data<float>();
  auto* hits = own.hits.data<float>();
  auto* const accumulator = own.accumulator.data<std::uint16_t>();
  auto* const counted = own.counted.data<int>();
  auto* const peaks = own.peaks.data<int>();
  std::fill_n(counted, events.size(), 0);
  own.stream.upload(peaks, counted, count_bytes);
  for (std::size_t event = 0; event < events.size(); ++event) {
    const auto count = static_cast<int>(events[event].size());
    float* const end = std::copy_n(events[event].y.data(), count, std::copy_n(events[event].x.data(), count, staged));
    own.stream.upload(hits, staged, (end - staged) * sizeof(float));
    own.stream.launch(to_polar, dim3(count / kThreads + 1), kThreads, hits, hits + count, count);
    own.stream.launch(vote, dim3(plain::kSide), kThreads, static_cast<const float*>(hits),
                      static_cast<const float*>(hits + count), count, accumulator);
    own.stream.launch(count_maxima, dim3(plain::kSide - 2), kThreads, static_cast<const std::uint16_t*>(accumulator),
                      peaks + event);
    hits += end - staged;
    staged = end;
  }
  own.stream.download(counted, peaks, count_bytes);
  own.stream.wait();
  return {counted, counted + events.size()};
}

}  // namespace sagitta::testing
