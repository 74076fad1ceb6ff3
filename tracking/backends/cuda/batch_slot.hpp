#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <span>
#include <vector>

#include "tracking/backends/cuda/kernels.hpp"
#include "tracking/backends/job_layout.hpp"

namespace sagitta::cuda {

/// A stream with its own buffers, which takes one batch at a time to the GPU and back.
class BatchSlot {
 public:
  struct Context {
    const tracking::Plan* plan;
    const tracking::Tables* tables;  ///< that point into the device's memory
    int growth;
    int gpu;
  };

  explicit BatchSlot(int urgency) : stream_(urgency) {}

  /// Allocates for the events, which must outlive the batch. Throws std::bad_alloc and DeviceError.
  void reserve(std::span<const HitColumns> events, const Context& context);
  /// Copies one event to pinned memory. Thread-safe. The last call launches the batch, and does not wait.
  void stage(std::size_t event);
  /// Waits for the batch; all its events must be staged. Thread-safe. The result is valid until the next `reserve`.
  [[nodiscard]] tracking::RawTracks result(std::size_t event);
  /// Waits for an abandoned batch, which may still use the buffers and the tables.
  void wait();
  void release_memory();

 private:
  struct EventLayout {
    tracking::JobLayout layout;
    std::size_t input, work;
  };

  void launch();
  void fetch();

  Stream stream_;
  Buffer<Memory::kDevice> device_input_, device_work_, device_output_;
  Buffer<Memory::kPinned> host_input_, host_output_;
  std::span<const HitColumns> events_;
  Context context_{};
  std::vector<EventLayout> layouts_;
  std::atomic<std::size_t> unstaged_ = 0;
  std::mutex fetch_mutex_;
  std::exception_ptr failure_;  ///< of the fetch, for every thread that waits for it
  std::size_t input_bytes_ = 0;
  std::size_t fetched_words_ = 0;
  std::size_t header_words_ = 0;
  std::size_t hits_ = 0;
  std::size_t most_hits_ = 0;
  /// The results' size is known only on the device, so the copy takes a little more than recent batches needed.
  double words_per_hit_ = 4;
  bool is_launched_ = false;
};

}  // namespace sagitta::cuda
