#pragma once

#include <atomic>

#include "common/system/host.hpp"
#include "common/system/thread_pool.hpp"

namespace sagitta {

/// One thread copies less than a GPU takes, so on a large machine a few help it. They sleep between jobs.
class CopyThreads {
 public:
  /// Calls `copy(index)` for each index, and returns when all are done. They move `bytes` in all, and do not throw.
  template <class Copy>
  void for_each(std::size_t count, std::size_t bytes, const Copy& copy) {
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
      for (std::size_t index = next++; index < count; index = next++) copy(index);
    };
    std::vector<std::future<void>> helpers;
    while (helpers.size() < most_helpers_ && helpers.size() + 1 < std::min(count, bytes / kBytesPerThread))
      helpers.push_back(pool_.start(work));
    work();
    for (const auto& helper : helpers) helper.wait();
  }

 private:
  static constexpr std::size_t kBytesPerThread = std::size_t{1} << 20;  // takes longer than waking it
  static constexpr int kCoresPerHelper = 4;

  std::size_t most_helpers_ = std::min(usable_cores() / kCoresPerHelper, 7);
  ThreadPool pool_{most_helpers_, [] {}};
};

}  // namespace sagitta
