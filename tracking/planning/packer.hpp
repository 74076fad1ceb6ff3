#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

namespace sagitta::tracking {

/// Copies arrays into one block, and points to them there once the block has stopped moving.
class Packer {
 public:
  template <class T>
  void add(const T*& pointer, const std::vector<T>& values) {
    placements_.emplace_back(reinterpret_cast<const void**>(&pointer), bytes_.size());
    const auto added = std::as_bytes(std::span(values));
    bytes_.append_range(added);
  }

  std::vector<std::byte> finish() {
    for (const auto& [pointer, offset] : placements_) {
      const void* place = bytes_.data() + offset;
      std::memcpy(static_cast<void*>(pointer), static_cast<const void*>(&place), sizeof place);
    }
    return std::move(bytes_);
  }

 private:
  std::vector<std::byte> bytes_;
  std::vector<std::pair<const void**, std::size_t>> placements_;
};

}  // namespace sagitta::tracking
