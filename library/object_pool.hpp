#pragma once

#include <unistd.h>

#include <memory>
#include <mutex>
#include <tuple>
#include <utility>
#include <vector>

namespace sagitta {

/// Keeps what is slow to make and serves one caller at a time.
template <class Thing>
class Spares {
 public:
  ~Spares() { forget_if_forked(); }

  template <class Make>
  std::unique_ptr<Thing> take(const Make& make) {
    std::unique_lock lock(mutex_);
    forget_if_forked();
    if (spares_.empty()) {
      lock.unlock();
      return make();
    }
    std::unique_ptr<Thing> thing = std::move(spares_.back());
    spares_.pop_back();
    return thing;
  }

  void give_back(std::unique_ptr<Thing> thing) {
    const std::scoped_lock lock(mutex_);
    spares_.push_back(std::move(thing));
  }

 private:
  /// A forked child has none of their threads, so it can neither use nor end them.
  void forget_if_forked() {
    if (const pid_t process = getpid(); std::exchange(process_, process) == process) return;
    for (std::unique_ptr<Thing>& thing : spares_) std::ignore = thing.release();
    spares_.clear();
  }

  std::mutex mutex_;
  pid_t process_ = 0;
  std::vector<std::unique_ptr<Thing>> spares_;
};

}  // namespace sagitta
