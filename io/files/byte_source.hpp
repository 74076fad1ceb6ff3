#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string_view>

namespace sagitta {

/// Fills the buffer with the next bytes and returns their number, 0 at the end.
using ByteSource = std::function<std::size_t(std::span<char>)>;

/// The bytes of a plain, gzip or (by its .zst ending) zstd file. It and its source throw EventError.
ByteSource open_bytes(const std::filesystem::path& path);
/// The text must outlive the source.
ByteSource bytes_of(std::string_view text);

}  // namespace sagitta
