#pragma once

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

namespace sagitta {

/// For reading files, and as many again for writing them.
inline std::size_t file_threads() { return std::clamp(std::thread::hardware_concurrency(), 2U, 32U); }

/// Does jobs in the background, on threads that start as they are needed.
class ThreadPool {
 public:
  /// `on_done` is called after each job's future has become ready.
  ThreadPool(std::size_t most_threads, std::function<void()> on_done)
      : most_threads_(most_threads), on_done_(std::move(on_done)) {}

  template <class Job>
  auto start(Job job) {
    std::packaged_task<decltype(job())()> task(std::move(job));
    auto future = task.get_future();
    const std::scoped_lock lock(mutex_);
    jobs_.emplace_back(std::move(task));
    if (jobs_.size() > idle_ && threads_.size() < most_threads_)
      threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
    has_job_.notify_one();
    return future;
  }

 private:
  void work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    for (++idle_; has_job_.wait(lock, stop, [&] { return !jobs_.empty(); }) && !stop.stop_requested(); ++idle_) {
      --idle_;
      auto job = std::move(jobs_.front());
      jobs_.pop_front();
      lock.unlock();
      job();
      on_done_();
      lock.lock();
    }
  }

  std::size_t most_threads_;
  std::function<void()> on_done_;
  std::mutex mutex_;
  std::condition_variable_any has_job_;
  std::deque<std::packaged_task<void()>> jobs_;
  std::size_t idle_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace sagitta
