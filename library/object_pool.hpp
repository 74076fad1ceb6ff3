#pragma once

#include <unistd.h>

#include <memory>
#include <mutex>
#include <tuple>
#include <utility>
#include <vector>

namespace sagitta {

/// Keeps what is slow to make and serves one caller at a time.
template <class Object>
class ObjectPool {
 public:
  ~ObjectPool() { forget_if_forked(); }

  template <class Make>
  std::unique_ptr<Object> take(const Make& make) {
    std::unique_lock lock(mutex_);
    forget_if_forked();
    if (idle_.empty()) {
      lock.unlock();
      return make();
    }
    std::unique_ptr<Object> object = std::move(idle_.back());
    idle_.pop_back();
    return object;
  }

  void give_back(std::unique_ptr<Object> object) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(object));
  }

 private:
  /// A forked child has none of their threads, so it can neither use nor end them.
  void forget_if_forked() {
    if (const pid_t process = getpid(); std::exchange(process_, process) == process) return;
    for (std::unique_ptr<Object>& object : idle_) std::ignore = object.release();
    idle_.clear();
  }

  std::mutex mutex_;
  pid_t process_ = 0;
  std::vector<std::unique_ptr<Object>> idle_;
};

}  // namespace sagitta
