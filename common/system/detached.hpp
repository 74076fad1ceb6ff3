#pragma once

#include <chrono>
#include <future>
#include <thread>

namespace sagitta {

/// Does a job on a thread of its own, for which nobody has to wait, not even the end of the program. So the job must
/// own all that it uses.
template <class Job>
auto start_detached(Job job) {
  std::packaged_task<decltype(job())()> task(std::move(job));
  auto future = task.get_future();
  std::thread(std::move(task)).detach();
  return future;
}

template <class T>
bool has_finished(const std::future<T>& future) {
  return future.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

}  // namespace sagitta
