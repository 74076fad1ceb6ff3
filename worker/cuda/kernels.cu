// Each stage is a kernel in which a thread takes an item, and a row of the grid an event.
#include <algorithm>
#include <cub/block/block_scan.cuh>

#include "worker/cuda/kernels.hpp"
#include "worker/cuda/resources.hpp"
#include "worker/tracking/pipeline.hpp"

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
__global__ void __launch_bounds__(kThreads) run_stage(const Job* __restrict__ jobs, Step step) {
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

__global__ void __launch_bounds__(kThreads) clear_workspaces(const Job* __restrict__ jobs) {
  const Job& job = jobs[blockIdx.y];
  int* const words = reinterpret_cast<int*>(job.work.tally);
  for (auto word = static_cast<int>(blockIdx.x * kThreads + threadIdx.x); word < job.zeroed_words;
       word += static_cast<int>(gridDim.x * kThreads)) {
    words[word] = 0;
  }
}

__global__ void __launch_bounds__(kScanThreads) sum_cell_counts(const Job* __restrict__ jobs) {
  using Scan = cub::BlockScan<int, kScanThreads>;
  __shared__ typename Scan::TempStorage storage;
  int* const cells = jobs[blockIdx.y].work.cell_start;
  const int size = jobs[blockIdx.y].cell_count + tracking::kSpareCells;
  int before_tile = 0;
  for (int tile = 0; tile < size; tile += kScanThreads * kScanItems) {
    const int first = tile + static_cast<int>(threadIdx.x) * kScanItems;
    int values[kScanItems];
    for (int i = 0; i < kScanItems; ++i) values[i] = first + i < size ? cells[first + i] : 0;
    int in_tile = 0;
    Scan(storage).ExclusiveSum(values, values, in_tile);
    for (int i = 0; i < kScanItems; ++i) {
      if (first + i < size) cells[first + i] = before_tile + values[i];
    }
    before_tile += in_tile;
    __syncthreads();  // the next tile's scan reuses the storage
  }
}

__global__ void gather_tallies(const Job* __restrict__ jobs, tracking::Tally* tallies) {
  tallies[blockIdx.y] = *jobs[blockIdx.y].work.tally;
}

class KernelRunner {
 public:
  KernelRunner(const Batch& batch, cudaStream_t stream) : batch_(batch), stream_(stream) {
    constexpr int kBlocksToFillACard = 2048;
    blocks_ =
        std::clamp((batch.most_hits + kThreads - 1) / kThreads, 1, std::max(kBlocksToFillACard / batch.events, 4));
  }

  void clear() const { launch(clear_workspaces, blocks_, kThreads); }
  template <class Stage>
  void run(Step step) const {
    launch(run_stage<Stage>, blocks_, kThreads, step);
  }
  void sum_cells() const { launch(sum_cell_counts, 1, kScanThreads); }
  void finish() const { launch(gather_tallies, 1, 1, batch_.tallies); }

 private:
  template <class Kernel, class... Arguments>
  void launch(Kernel kernel, int blocks, int threads, Arguments... arguments) const {
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(blocks, batch_.events);
    config.blockDim = dim3(threads);
    config.stream = stream_;
    check(cudaLaunchKernelEx(&config, kernel, batch_.jobs, arguments...));
  }

  Batch batch_;
  cudaStream_t stream_;
  int blocks_;
};

}  // namespace

void enqueue_pipeline(const Batch& batch, const tracking::Tables& tables, cudaStream_t stream) {
  const KernelRunner runner(batch, stream);
  runner.clear();
  tracking::SAGITTA_LANES::Pipeline<const KernelRunner>(runner, tables).reconstruct();
  runner.finish();
}

}  // namespace sagitta::cuda
