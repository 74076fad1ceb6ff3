// The writes that items of one stage may make to the same place. All commute, so their order cannot show.
#pragma once

#include <atomic>
#include <cstdint>

#include <utility>
#include "tracking/simd/lanes.hpp"

namespace sagitta::tracking::SAGITTA_LANES {

/// `shared` says whether other threads work on the event; a lone CPU thread spares the bus lock.
struct Atomics {
  bool shared;

  /// Returns the value before.
  SAGITTA_INLINE int add(int& counter, int amount) const {
#ifdef __CUDA_ARCH__
    return atomicAdd(&counter, amount);
#else
    if (shared) return std::atomic_ref(counter).fetch_add(amount, std::memory_order_relaxed);
    return (counter += amount) - amount;
#endif
  }

  SAGITTA_INLINE void set_bits(int& word, int bits) const {
#ifdef __CUDA_ARCH__
    atomicOr(&word, bits);
#else
    if (shared) {
      std::atomic_ref(word).fetch_or(bits, std::memory_order_relaxed);
    } else {
      word |= bits;
    }
#endif
  }

  /// Returns the value before. It does not commute, so whatever is built with it must be read in any order.
  SAGITTA_INLINE int exchange(int& word, int value) const {
#ifdef __CUDA_ARCH__
    return atomicExch(&word, value);
#else
    return shared ? std::atomic_ref(word).exchange(value, std::memory_order_relaxed) : std::exchange(word, value);
#endif
  }

  /// Writes the value if the word is 0, and returns the word before.
  SAGITTA_INLINE int fill(int& word, int value) const {
#ifdef __CUDA_ARCH__
    return atomicCAS(&word, 0, value);
#else
    int seen = 0;
    if (shared) {
      std::atomic_ref(word).compare_exchange_strong(seen, value, std::memory_order_relaxed);
    } else if (seen = word; seen == 0) {
      word = value;
    }
    return seen;
#endif
  }

  SAGITTA_INLINE void raise(std::uint64_t& highest, std::uint64_t value) const {
#ifdef __CUDA_ARCH__
    atomicMax(reinterpret_cast<unsigned long long*>(&highest), value);
#else
    if (!shared) {
      highest = highest > value ? highest : value;
      return;
    }
    const std::atomic_ref slot(highest);
    std::uint64_t seen = slot.load(std::memory_order_relaxed);
    while (seen < value && !slot.compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
    }
#endif
  }
};

}  // namespace sagitta::tracking::SAGITTA_LANES
