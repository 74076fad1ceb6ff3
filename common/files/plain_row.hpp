// Nearly every row is short numbers and separators. Taken letter by letter, their lengths defeat the branch predictor.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace sagitta::plain_row {

/// So many bytes after the end of a line must be readable.
inline constexpr int kOverread = 64;

/// Takes eight letters at once. False for a line with quotes, blanks or anything but ASCII. The bytes below the tab
/// pass, since each of ACTS's measurements has one.
inline bool split(std::string_view line, char separator, std::vector<std::string_view>& fields) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t kEachByte = 0x0101010101010101;
  const auto top_bits = [](std::uint64_t word) { return (word >> 7 & kEachByte) * 0x0102040810204080 >> 56; };
  fields.clear();
  const char* start = line.data();
  const char* const end = start + line.size();
  for (const char* block = start; block < end; block += kOverread) {
    std::uint64_t separators = 0;
    std::uint64_t unusual = 0;
#pragma GCC unroll 8
    for (int at = 0; at < kOverread; at += 8) {
      std::uint64_t word = 0;
      std::memcpy(&word, block + at, sizeof word);
      const std::uint64_t ascii = word & 0x7F * kEachByte;
      separators |= top_bits(0x80 * kEachByte - (ascii ^ static_cast<unsigned char>(separator) * kEachByte)) << at;
      const std::uint64_t from_tab_to_quote = (ascii + (0x80 - '\t') * kEachByte) & ((0x80 + '"') * kEachByte - ascii);
      unusual |= top_bits(word | from_tab_to_quote) << at;
    }
    const std::uint64_t inside = end - block < kOverread ? (std::uint64_t{1} << (end - block)) - 1 : ~std::uint64_t{0};
    if ((unusual & inside) != 0) return false;
    for (separators &= inside; separators != 0; separators &= separators - 1) {
      const char* const next = block + std::countr_zero(separators);
      fields.emplace_back(start, next);
      start = next + 1;
    }
  }
  fields.emplace_back(start, end);
  return true;
}

}  // namespace sagitta::plain_row
