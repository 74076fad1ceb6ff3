#include "common/files/byte_source.hpp"

#include <fmt/core.h>
#include <libdeflate.h>
#include <zlib.h>
#include <zstd.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <memory>
#include <system_error>
#include <vector>

#include "common/model/errors.hpp"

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

/// libdeflate is three times as fast as zlib, but takes only a whole file. So this leaves to zlib a file that is large,
/// has several members or is damaged, and returns an empty source.
ByteSource gunzip_at_once(const std::filesystem::path& path) {
  constexpr std::size_t kLargest = std::size_t{32} << 20;  // 800,000 hits; each reading thread may hold as much
  std::uint32_t size = 0;                                  // of the text; a file's last bytes
  std::error_code error;
  const std::size_t packed_size = std::filesystem::file_size(path, error);
  if (error || packed_size < sizeof size || packed_size > kLargest) return {};
  const auto packed = std::make_unique_for_overwrite<char[]>(packed_size);
  if (!std::ifstream(path, std::ios::binary).read(packed.get(), static_cast<std::streamsize>(packed_size))) return {};
  std::memcpy(&size, &packed[packed_size - sizeof size], sizeof size);
  if (size > kLargest) return {};

  const std::shared_ptr<char[]> text = std::make_unique_for_overwrite<char[]>(size);
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), &libdeflate_free_decompressor);
  std::size_t used = 0;
  const bool is_sound = inflater && libdeflate_gzip_decompress_ex(inflater.get(), packed.get(), packed_size, text.get(),
                                                                  size, &used, nullptr) == LIBDEFLATE_SUCCESS;
  if (!is_sound || used != packed_size) return {};
  return [text, source = bytes_of({text.get(), size})](std::span<char> into) { return source(into); };
}

}  // namespace

ByteSource open_bytes(const std::filesystem::path& path) {
  if (path.extension() == ".gz") {
    if (ByteSource source = gunzip_at_once(path)) return source;
  }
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
