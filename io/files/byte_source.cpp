#include "io/files/byte_source.hpp"

#include <fmt/core.h>

#include <zlib.h>
#include <zstd.h>

#include <cerrno>

#include <memory>
#include <system_error>
#include <vector>

#include "common/event/errors.hpp"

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

}  // namespace sagitta
