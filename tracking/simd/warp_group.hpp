#pragma once

#include "tracking/simd/lanes.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// The lanes that begin a loop together. A vector's stay together by nature, but a GPU's threads that have once parted
/// tend to stay apart, and then each group costs as much as all would. Every member must make the same calls.
class WarpGroup {
 public:
#ifdef __CUDA_ARCH__
  [[nodiscard]] SAGITTA_INLINE bool has_any(Mask mask) const { return __any_sync(threads_, any(mask)) != 0; }
  SAGITTA_INLINE void reconverge() const { __syncwarp(threads_); }

 private:
  unsigned threads_ = __activemask();
#else
  // NOLINTBEGIN(readability-convert-member-functions-to-static): they are members on the GPU
  [[nodiscard]] SAGITTA_INLINE bool has_any(Mask mask) const { return any(mask); }
  SAGITTA_INLINE void reconverge() const {}
  // NOLINTEND(readability-convert-member-functions-to-static)
#endif
};

}  // namespace sagitta::tracking::SAGITTA_LANES
