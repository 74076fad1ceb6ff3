#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace sagitta {

/// Fills the buffer with the next bytes and returns their number, 0 at the end.
using ByteSource = std::function<std::size_t(std::span<char>)>;

/// The bytes of a plain, gzip or (by its .zst ending) zstd file. It and its source throw EventError.
ByteSource open_bytes(const std::filesystem::path& path);
/// The text must outlive the source.
ByteSource bytes_of(std::string_view text);

/// Splits bytes into lines, which may end in LF, CRLF or CR. Throws EventError past the limits on size.
class LineReader {
 public:
  explicit LineReader(ByteSource source);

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
