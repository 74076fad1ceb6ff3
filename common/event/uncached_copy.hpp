#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace sagitta {

/// For bytes that another core will read, and not at once. A large copy goes past the caches, which spares the reading
/// of what it overwrites.
inline void copy_uncached(std::span<const std::byte> from, char* to) {
#ifdef __SSE2__
  constexpr std::size_t kLarge = std::size_t{64} << 10;
  constexpr std::size_t kLine = 64;
  if (from.size() >= kLarge) {
    std::size_t done = -reinterpret_cast<std::uintptr_t>(to) % kLine;
    std::memcpy(to, from.data(), done);
    for (; done + kLine <= from.size(); done += kLine) {
      const auto* const source = reinterpret_cast<const __m128i*>(&from[done]);
      auto* const target = reinterpret_cast<__m128i*>(to + done);
      for (std::size_t part = 0; part < kLine / sizeof(__m128i); ++part)
        _mm_stream_si128(target + part, _mm_loadu_si128(source + part));
    }
    _mm_sfence();
    from = from.subspan(done), to += done;
  }
#endif
  if (!from.empty()) std::memcpy(to, from.data(), from.size());
}

}  // namespace sagitta
