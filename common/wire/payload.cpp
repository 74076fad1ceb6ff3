#include "common/wire/payload.hpp"

namespace sagitta {

void Payload::append(SharedBytes bytes) {
  if (bytes.view.empty()) return;
  if (!is_empty() && frames_.back().owner == bytes.owner) {
    if (std::string_view& last = frames_.back().view; last.data() + last.size() == bytes.view.data()) {
      last = {last.data(), last.size() + bytes.view.size()};
      return;
    }
  }
  frames_.push_back(std::move(bytes));
}

std::vector<SharedBytes> Payload::frames() const {
  constexpr std::size_t kSmall = std::size_t{16} << 10;
  std::vector<SharedBytes> frames;
  for (std::size_t first = next_; first < frames_.size();) {
    std::size_t end = first;
    std::size_t size = 0;
    for (; end < frames_.size() && frames_[end].view.size() < kSmall; ++end) size += frames_[end].view.size();
    if (end < first + 2) {
      frames.push_back(frames_[first++]);
      continue;
    }
    WritableBytes joined = allocate_bytes(size);
    for (; first < end; ++first) joined.data += frames_[first].view.copy(joined.data, kSmall);
    frames.push_back({joined.view, std::move(joined.owner)});
  }
  return frames;
}

std::optional<SharedBytes> Payload::take(std::size_t size) {
  if (size == 0) return SharedBytes{};
  if (is_empty() || frames_[next_].view.size() < size) return std::nullopt;
  SharedBytes item = frames_[next_].part(0, size);
  frames_[next_].view.remove_prefix(size);
  if (frames_[next_].view.empty()) ++next_;
  return item;
}

}  // namespace sagitta
