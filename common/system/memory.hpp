#pragma once

#include <malloc.h>

namespace sagitta {

/// Event buffers come and go thousands of times a second, and by default each would be fresh pages from the kernel.
/// Call it before there are threads.
inline void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);  // NOLINT(concurrency-mt-unsafe)
  mallopt(M_TRIM_THRESHOLD, 64 << 20);  // NOLINT(concurrency-mt-unsafe)
}

}  // namespace sagitta
