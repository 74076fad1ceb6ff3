#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "io/files/byte_source.hpp"

namespace sagitta {

/// Splits bytes into lines, which may end in LF, CRLF or CR. Throws EventError past the limits on size.
class LineReader {
 public:
  /// `padding` bytes after each line may be read too.
  LineReader(ByteSource source, std::size_t padding);

  /// The view lasts until the next call.
  std::optional<std::string_view> next();
  [[nodiscard]] std::size_t line_number() const { return line_number_; }

 private:
  bool refill();

  ByteSource source_;
  std::vector<char> buffer_;
  std::string_view unread_;
  std::size_t line_number_ = 0;
  std::size_t total_bytes_ = 0;
  bool after_return_ = false;
};

}  // namespace sagitta
