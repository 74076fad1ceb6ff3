#include "tracking/backends/cpu/pipeline_targets.hpp"

#include <vector>

namespace sagitta::cpu {

#ifdef __x86_64__
extern const VectorTarget kAvx512, kAvx2, kSse4;
#else
extern const VectorTarget kNative;
#endif

std::span<const VectorTarget> vector_targets() {
  static const std::vector<VectorTarget> kUsable = [] {
#ifdef __x86_64__
    std::vector<VectorTarget> usable;
    if (__builtin_cpu_supports("x86-64-v4")) usable.push_back(kAvx512);
    if (__builtin_cpu_supports("x86-64-v3")) usable.push_back(kAvx2);
    usable.push_back(kSse4);
    return usable;
#else
    return std::vector{kNative};
#endif
  }();
  return kUsable;
}

}  // namespace sagitta::cpu
