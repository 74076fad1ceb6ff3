// CUB's interface over the emulator's barriers. Like the real one, it has no barrier after its last read.
#pragma once

#include <cuda_runtime.h>

// NOLINTBEGIN: these are CUB's own names
namespace cub {

template <class T, int kThreads>
class BlockScan {
 public:
  struct TempStorage {
    T sums[kThreads + 1];
  };

  explicit BlockScan(TempStorage& storage) : sums_(storage.sums) {}

  template <int kItems>
  void ExclusiveSum(T (&input)[kItems], T (&output)[kItems], T& total) {
    sums_[threadIdx.x + 1] = 0;
    for (const T value : input) sums_[threadIdx.x + 1] += value;
    __syncthreads();
    if (threadIdx.x == 0) {
      sums_[0] = 0;
      for (int thread = 0; thread < kThreads; ++thread) sums_[thread + 1] += sums_[thread];
    }
    __syncthreads();
    T before = sums_[threadIdx.x];
    for (int item = 0; item < kItems; ++item) {
      const T value = input[item];
      output[item] = before;
      before += value;
    }
    total = sums_[kThreads];
  }

 private:
  T* sums_;
};

}  // namespace cub
// NOLINTEND
