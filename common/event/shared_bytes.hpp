#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace sagitta {

/// A run of bytes, and what keeps it alive.
struct SharedBytes {
  std::string_view view;
  std::shared_ptr<const void> owner;

  [[nodiscard]] SharedBytes part(std::size_t offset, std::size_t size) const {
    return {view.substr(offset, size), owner};
  }
};

/// Bytes that are yet to be written through `data`. They are aligned for 32-bit numbers.
struct WritableBytes : SharedBytes {
  char* data = nullptr;
};

inline WritableBytes allocate_bytes(std::size_t size) {
  auto words = std::make_shared_for_overwrite<std::uint32_t[]>(size / sizeof(std::uint32_t) + 1);
  char* const data = reinterpret_cast<char*>(words.get());
  return {{{data, size}, std::move(words)}, data};
}

inline SharedBytes copy_of(std::string_view bytes) {
  WritableBytes copy = allocate_bytes(bytes.size());
  bytes.copy(copy.data, bytes.size());
  return {copy.view, std::move(copy.owner)};
}

inline SharedBytes share(std::string bytes) {
  const auto owner = std::make_shared<const std::string>(std::move(bytes));
  return {*owner, owner};
}

}  // namespace sagitta
