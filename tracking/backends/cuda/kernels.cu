// Each stage is a kernel in which a thread takes an item, and a row of the grid an event.
#include <algorithm>
#include <cub/block/block_scan.cuh>

#include "tracking/backends/cuda/kernels.hpp"

#include "tracking/pipeline.hpp"

namespace sagitta::cuda {
namespace {

using tracking::Job;
using tracking::Step;

constexpr int kThreads = 128;
constexpr int kScanThreads = 512;
constexpr int kScanItems = 8;

template <class Stage>
constexpr bool kHasScratch = requires { typename Stage::Scratch; };

/// The list's length is known only on the device, so a fixed grid strides over it.
template <class Stage>
__global__ void __launch_bounds__(kThreads, 3) run_stage(const Job* __restrict__ jobs, Step step) {
  static_assert(Stage::kItems == 1);
  const Job& job = jobs[blockIdx.y];
  const int size = Stage::size(job, step);
  const auto stride = static_cast<int>(gridDim.x * kThreads);
  for (auto item = static_cast<int>(blockIdx.x * kThreads + threadIdx.x); item < size; item += stride) {
    if constexpr (kHasScratch<Stage>) {
      __shared__ typename Stage::Scratch accumulators[kThreads];
      Stage::run(job, step, item, item + 1, accumulators[threadIdx.x]);
    } else {
      Stage::run(job, step, item, item + 1);
    }
  }
}

__global__ void __launch_bounds__(kThreads) clear_workspaces(const Job* __restrict__ jobs, int* packed) {
  if (blockIdx.x + blockIdx.y + threadIdx.x == 0) packed[0] = 1 + static_cast<int>(gridDim.y) * kWordsPerEvent;
  const Job& job = jobs[blockIdx.y];
  int* const words = reinterpret_cast<int*>(job.work.counters);
  for (auto word = static_cast<int>(blockIdx.x * kThreads + threadIdx.x); word < job.zeroed_words;
       word += static_cast<int>(gridDim.x * kThreads)) {
    words[word] = 0;
  }
}

/// The whole block writes the sums of the counts before each, and returns the total.
template <class CountOf>
__device__ int sum_up(int size, CountOf count_of, int* sums) {
  using Scan = cub::BlockScan<int, kScanThreads>;
  __shared__ typename Scan::TempStorage storage;
  int before_tile = 0;
  for (int tile = 0; tile < size; tile += kScanThreads * kScanItems) {
    const int first = tile + static_cast<int>(threadIdx.x) * kScanItems;
    int values[kScanItems];
    for (int i = 0; i < kScanItems; ++i) values[i] = first + i < size ? count_of(first + i) : 0;
    int in_tile = 0;
    Scan(storage).ExclusiveSum(values, values, in_tile);
    for (int i = 0; i < kScanItems; ++i) {
      if (first + i < size) sums[first + i] = before_tile + values[i];
    }
    before_tile += in_tile;
    __syncthreads();  // the next tile's scan reuses the storage, and other threads read the sums
  }
  return before_tile;
}

template <class List>
__global__ void __launch_bounds__(kScanThreads) sum_counts(const Job* __restrict__ jobs, Step step) {
  int* const counts = List::counts(jobs[blockIdx.y]);
  sum_up(List::size(jobs[blockIdx.y], step), [counts](int item) { return counts[item]; }, counts);
}

__global__ void __launch_bounds__(kScanThreads) pack_results(const Job* __restrict__ jobs, int* packed) {
  namespace lanes = tracking::SAGITTA_LANES;
  const Job& job = jobs[blockIdx.y];
  const Track* const tracks = job.work.tracks;
  const int count = lanes::track_count(job);
  int* const first_hit = job.work.first_track_hit;
  const int hits = sum_up(count, [tracks](int track) { return tracks[track].hit_count; }, first_hit);
  const int cluster_words = job.work.counters->clusters * kWordsPerCluster;
  PackedEvent& event = reinterpret_cast<PackedEvent*>(packed + 1)[blockIdx.y];
  if (threadIdx.x == 0) {
    const int start = lanes::Atomics{true}.add(packed[0], count * (kWordsPerTrack + 1) + hits + cluster_words);
    event.tracks = start;
    event.first_hit = start + count * kWordsPerTrack;
    event.hits = start + count * (kWordsPerTrack + 1);
    event.clusters = event.hits + hits;
  }
  const auto thread = static_cast<int>(threadIdx.x);
  constexpr int kCounterWords = sizeof(tracking::Counters) / sizeof(int);
  static_assert(kCounterWords <= kScanThreads);
  if (thread < kCounterWords)
    reinterpret_cast<int*>(&event.counters)[thread] = reinterpret_cast<const int*>(job.work.counters)[thread];
  __syncthreads();  // the others wait for the event's place
  if (thread == 0) event.counters.tracks = count;
  for (int word = thread; word < count * kWordsPerTrack; word += kScanThreads)
    packed[event.tracks + word] = reinterpret_cast<const int*>(tracks)[word];
  for (int word = thread; word < cluster_words; word += kScanThreads)
    packed[event.clusters + word] = reinterpret_cast<const int*>(job.work.clusters)[word];
  for (int track = thread; track < count; track += kScanThreads) {
    packed[event.first_hit + track] = first_hit[track];
    for (int hit = 0; hit < tracks[track].hit_count; ++hit)
      packed[event.hits + first_hit[track] + hit] = job.work.track_hits[track * job.stride + hit];
  }
}

class KernelRunner {
 public:
  KernelRunner(const Batch& batch, const Stream& stream) : batch_(batch), stream_(stream) {
    constexpr int kBlocksToFillACard = 2048;
    blocks_ =
        std::clamp((batch.most_hits + kThreads - 1) / kThreads, 1, std::max(kBlocksToFillACard / batch.events, 4));
  }

  void clear() const { launch(clear_workspaces, blocks_, kThreads, batch_.packed); }
  template <class Stage>
  void run(Step step) const {
    launch(run_stage<Stage>, blocks_, kThreads, step);
  }
  template <class List>
  void sum_up(Step step) const {
    launch(sum_counts<List>, 1, kScanThreads, step);
  }
  void finish() const { launch(pack_results, 1, kScanThreads, batch_.packed); }

 private:
  template <class Kernel, class... Arguments>
  void launch(Kernel kernel, int blocks, int threads, Arguments... arguments) const {
    stream_.launch(kernel, dim3(blocks, batch_.events), threads, batch_.jobs, arguments...);
  }

  Batch batch_;
  const Stream& stream_;
  int blocks_;
};

}  // namespace

void enqueue_pipeline(const Batch& batch, const tracking::Tables& tables, const Stream& stream) {
  const KernelRunner runner(batch, stream);
  runner.clear();
  tracking::SAGITTA_LANES::Pipeline<const KernelRunner>(runner, tables).reconstruct();
  runner.finish();
}

}  // namespace sagitta::cuda
