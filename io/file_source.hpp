#pragma once

#include <deque>
#include <functional>
#include <future>
#include <vector>

#include "common/detector/hit_binder.hpp"
#include "common/system/thread_pool.hpp"
#include "io/csv/event_files.hpp"
#include "io/event_stream.hpp"

namespace sagitta {

/// Gives the events of files in their order. It reads ahead on other threads, so that devices never wait for a disk.
class FileSource : public EventSource {
 public:
  struct Hooks {
    /// Whether an earlier run has done the event. It is called on the reading threads.
    std::function<bool(const InputEvent&)> has_result;
    /// Called on those threads too, when `next` may have more.
    std::function<void()> on_read;
  };

  FileSource(std::vector<EventFile> files, HitBinder binder, Hooks hooks)
      : files_(std::move(files)),
        binder_(std::move(binder)),
        has_result_(std::move(hooks.has_result)),
        readers_(file_threads(), std::move(hooks.on_read)) {}

  /// It gives no more once a stop is asked for.
  std::optional<InputEvent> next() override;
  [[nodiscard]] bool is_exhausted() const override {
    return next_file_ == files_.size() && !is_reading() && read_.empty();
  }
  /// The destructor waits for a file that is being read, and a pipe may never end.
  [[nodiscard]] bool is_reading() const { return !reading_.empty(); }

 private:
  using Events = std::deque<InputEvent>;

  [[nodiscard]] Events read(const EventFile& file) const;

  std::vector<EventFile> files_;
  HitBinder binder_;
  std::function<bool(const InputEvent&)> has_result_;
  std::size_t next_file_ = 0;
  std::size_t most_reading_ = 2 * file_threads();
  std::deque<std::future<Events>> reading_;
  Events read_;  ///< of the earliest file
  ThreadPool readers_;
};

}  // namespace sagitta
