#pragma once

#include <span>

#include "worker/cuda/kernels.hpp"

namespace sagitta::cuda {

/// Does `work(index)` for each index on so many threads, and throws what one of them threw.
void for_each_index(std::size_t count, int threads, const std::function<void(std::size_t)>& work);

/// A stream with its own buffers, which takes one batch at a time to the GPU and back.
class Flight {
 public:
  struct Cargo {
    const tracking::Plan& plan;
    const tracking::Tables& tables;  ///< that point into the device's memory
    int growth;
    int threads;
  };

  /// Enqueues the copy in, the kernels and the copy out, and does not wait. Throws std::bad_alloc and
  /// DeviceError.
  void depart(std::span<const HitColumns> events, const Cargo& cargo);
  /// Waits for the batch. Its results last until the next departure.
  void arrive();
  [[nodiscard]] tracking::RawTracks result(std::size_t event) const;
  /// Waits for a batch that was given up, which may still use the buffers and the tables.
  void ground();
  void release_memory();

 private:
  Stream stream_;
  Buffer<Memory::kDevice> device_input_, device_work_, device_output_;
  Buffer<Memory::kPinned> host_input_, host_output_;
  const int* packed_ = nullptr;  ///< on the device
  const int* fetched_ = nullptr;
  std::size_t fetched_words_ = 0;
  std::size_t hits_ = 0;
  std::size_t header_words_ = 0;
  /// The results' size is known only on the device, so the copy takes a little more than recent batches needed.
  double words_per_hit_ = 4;
  bool is_away_ = false;
};

}  // namespace sagitta::cuda
