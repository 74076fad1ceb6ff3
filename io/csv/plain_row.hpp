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

/// Takes eight letters at once. False for a line with quotes, blanks other than a separating tab, or anything but
/// ASCII.
inline bool split(std::string_view line, char separator, std::vector<std::string_view>& fields) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t kEachByte = 0x0101010101010101;
  const auto top_bits = [](std::uint64_t word) { return (word >> 7 & kEachByte) * 0x0102040810204080 >> 56; };
  if (separator == ' ') return false;
  fields.clear();
  const char* start = line.data();
  const char* const end = start + line.size();
  for (const char* block = start; block < end; block += kOverread) {
    std::uint64_t marks = 0;  // separators and unusual bytes
#pragma GCC unroll 8
    for (int at = 0; at < kOverread; at += 8) {
      std::uint64_t word = 0;
      std::memcpy(&word, block + at, sizeof word);
      const std::uint64_t ascii = word & 0x7F * kEachByte;
      const std::uint64_t separators = 0x80 * kEachByte - (ascii ^ static_cast<unsigned char>(separator) * kEachByte);
      marks |= top_bits(separators | word | ((0x80 + '"') * kEachByte - ascii)) << at;
    }
    const std::uint64_t inside = end - block < kOverread ? (std::uint64_t{1} << (end - block)) - 1 : ~std::uint64_t{0};
    for (marks &= inside; marks != 0; marks &= marks - 1) {
      const char* const next = block + std::countr_zero(marks);
      if (*next != separator) {
        if (static_cast<unsigned char>(*next) < '\t') continue;  // each of ACTS's measurements has such a byte
        return false;
      }
      fields.emplace_back(start, next);
      start = next + 1;
    }
  }
  fields.emplace_back(start, end);
  return true;
}

}  // namespace sagitta::plain_row
