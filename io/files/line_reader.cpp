#include "io/files/line_reader.hpp"

#include <fmt/core.h>

#include <cstring>
#include <utility>

#include "common/event/errors.hpp"
#include "common/event/limits.hpp"

namespace sagitta {
namespace {

constexpr std::size_t kRoom = 2 * limits::kLineBytes;

}  // namespace

LineReader::LineReader(ByteSource source, std::size_t padding) : source_(std::move(source)), buffer_(kRoom + padding) {}

bool LineReader::refill() {
  const std::size_t kept = unread_.size();
  if (kept > 0) std::memmove(buffer_.data(), unread_.data(), kept);
  const std::size_t count = source_(std::span(buffer_).subspan(kept, kRoom - kept));
  total_bytes_ += count;
  if (total_bytes_ > limits::kTableBytes)
    throw EventError(fmt::format("it holds more than the limit of {} MiB", limits::kTableBytes >> 20));
  char* const fresh = buffer_.data() + kept;
  char* end = fresh + count;
  if (after_return_ || std::memchr(fresh, '\r', count) != nullptr) {
    char* out = fresh;
    for (const char letter : std::span(fresh, count)) {
      if (!std::exchange(after_return_, letter == '\r') || letter != '\n') *out++ = letter == '\r' ? '\n' : letter;
    }
    end = out;
  }
  unread_ = {buffer_.data(), end};
  return count > 0;
}

std::optional<std::string_view> LineReader::next() {
  ++line_number_;
  std::size_t length = 0;
  while ((length = unread_.find('\n')) == std::string_view::npos && unread_.size() <= limits::kLineBytes) {
    if (!refill()) return unread_.empty() ? std::nullopt : std::optional(std::exchange(unread_, {}));
  }
  if (length > limits::kLineBytes)
    throw EventError(fmt::format("the line is longer than the limit of {} bytes", limits::kLineBytes));
  const std::string_view line = unread_.substr(0, length);
  unread_.remove_prefix(length + 1);
  return line;
}

}  // namespace sagitta
