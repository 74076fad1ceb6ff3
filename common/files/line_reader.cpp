#include "common/files/line_reader.hpp"

#include <fmt/core.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <system_error>
#include <utility>

#include "common/model/errors.hpp"
#include "common/model/limits.hpp"

namespace sagitta {
namespace {

ByteSource unzstd(ByteSource packed) {
  struct State {
    std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context{ZSTD_createDCtx(), &ZSTD_freeDCtx};
    std::vector<char> buffer = std::vector<char>(ZSTD_DStreamInSize());
    ZSTD_inBuffer input{buffer.data(), 0, 0};
    bool inside_frame = false;
  };
  return [packed = std::move(packed), state = std::make_shared<State>()](std::span<char> into) {
    ZSTD_outBuffer output{into.data(), into.size(), 0};
    while (output.pos == 0) {
      if (state->input.pos == state->input.size) state->input = {state->buffer.data(), packed(state->buffer), 0};
      if (state->input.size == 0 && !state->inside_frame) break;
      const std::size_t status = ZSTD_decompressStream(state->context.get(), &output, &state->input);
      if (ZSTD_isError(status) != 0)
        throw EventError(fmt::format("cannot decompress it: {}", ZSTD_getErrorName(status)));
      state->inside_frame = status != 0;
      if (state->input.size == 0 && output.pos == 0 && state->inside_frame)
        throw EventError("cannot decompress it: unexpected end of file");
    }
    return output.pos;
  };
}

}  // namespace

ByteSource open_bytes(const std::filesystem::path& path) {
  const std::shared_ptr<gzFile_s> file(gzopen(path.c_str(), "rbe"), &gzclose);
  if (!file) throw EventError(fmt::format("{}: {}", path.string(), std::generic_category().message(errno)));
  ByteSource source = [file](std::span<char> into) -> std::size_t {
    const int count = gzread(file.get(), into.data(), static_cast<unsigned>(into.size()));
    int status = Z_OK;
    const std::string_view message = gzerror(file.get(), &status);
    // zlib puts the path in front of its message.
    if (status != Z_OK) throw EventError(fmt::format("cannot read it:{}", message.substr(message.rfind(':') + 1)));
    return count;
  };
  return path.extension() == ".zst" || path.extension() == ".ZST" ? unzstd(std::move(source)) : source;
}

ByteSource bytes_of(std::string_view text) {
  return [text](std::span<char> into) mutable {
    const std::size_t count = text.copy(into.data(), into.size());
    text.remove_prefix(count);
    return count;
  };
}

LineReader::LineReader(ByteSource source) : source_(std::move(source)), buffer_(2 * limits::kLineBytes) {}

bool LineReader::refill() {
  const std::size_t kept = unread_.size();
  if (kept > 0) std::memmove(buffer_.data(), unread_.data(), kept);
  const std::size_t count = source_(std::span(buffer_).subspan(kept));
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
