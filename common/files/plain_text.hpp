// Nearly every row is short numbers and separators. Taken letter by letter, their lengths and signs defeat the branch
// predictor, so these take many letters at once. They give up on anything else, which the caller then reads in full.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace sagitta::plain_text {

/// So many bytes after the end of a text must be readable.
inline constexpr std::size_t kOverread = 64;

/// False for a line with quotes, blanks or anything but ASCII.
inline bool split([[maybe_unused]] std::string_view line, [[maybe_unused]] char separator,
                  [[maybe_unused]] std::vector<std::string_view>& fields) {
#ifdef __SSE2__
  fields.clear();
  const char* start = line.data();
  const char* const end = start + line.size();
  for (const char* block = start; block < end; block += kOverread) {
    std::uint64_t separators = 0;
    std::uint64_t unusual = 0;
    for (std::size_t at = 0; at < kOverread; at += sizeof(__m128i)) {
      const __m128i letters = _mm_loadu_si128(reinterpret_cast<const __m128i*>(block + at));
      const auto bits = [at](__m128i flags) { return static_cast<std::uint64_t>(_mm_movemask_epi8(flags)) << at; };
      separators |= bits(_mm_cmpeq_epi8(letters, _mm_set1_epi8(separator)));
      unusual |= bits(_mm_cmplt_epi8(letters, _mm_set1_epi8('"' + 1)));
    }
    const std::uint64_t inside = end - block < 64 ? (std::uint64_t{1} << (end - block)) - 1 : ~std::uint64_t{0};
    if ((unusual & inside) != 0) return false;
    for (separators &= inside; separators != 0; separators &= separators - 1) {
      const char* const next = block + std::countr_zero(separators);
      fields.emplace_back(start, next);
      start = next + 1;
    }
  }
  fields.emplace_back(start, end);
  return true;
#else
  return false;
#endif
}

/// A number of up to seven digits with a decimal mark. Digits and power are exact floats, so it is rounded rightly.
inline std::optional<float> decimal(std::string_view text, char mark) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t kEachByte = 0x0101010101010101;
  constexpr std::uint64_t kTopBits = 0x80 * kEachByte;
  static constexpr std::array<std::array<float, 8>, 2> kDivisors{
      {{1e7F, 1e6F, 1e5F, 1e4F, 1e3F, 1e2F, 10, 1}, {-1e7F, -1e6F, -1e5F, -1e4F, -1e3F, -1e2F, -10, -1}}};

  const std::size_t signs = text.starts_with('-') ? 1 : 0;
  const std::size_t size = text.size() - signs;
  if (size < 2 || size > 8) return std::nullopt;
  std::uint64_t word = 0;
  std::memcpy(&word, text.data() + signs, sizeof word);
  word = (word ^ '0' * kEachByte) << 8 * (8 - size);  // a digit in each byte, with zeros in front

  const std::uint64_t others = ((word + (0x80 - 10) * kEachByte) | word) & kTopBits;
  if (others == 0 || (others & (others - 1)) != 0) return std::nullopt;
  const int place = std::countr_zero(others) / 8;
  if (static_cast<char>(word >> 8 * place ^ '0') != mark) return std::nullopt;
  word = (word & ((others >> 7) - 1)) << 8 | (word & ~((others << 1) - 1));  // the digits close up

  // Pairs of digits, then fours, then all eight.
  word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
  word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
  return static_cast<float>(static_cast<std::int32_t>(word * 10000 + (word >> 32))) / kDivisors[signs][place];
}

}  // namespace sagitta::plain_text
