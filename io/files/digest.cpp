#include "io/files/digest.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>

#include "io/files/byte_source.hpp"

namespace sagitta {

Digest digest_of(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

Digest digest_of(const Hits& hits) {
  const auto of = [](const auto& column) { return XXH3_64bits(column.data(), column.size() * sizeof(column[0])); };
  Digest digest = of(std::array{of(hits.id), of(hits.x), of(hits.y), of(hits.z), Digest{hits.ids_are_unsigned}});
  Hits::for_each_optional_column([&](const char* name, auto column) {
    if (!(hits.*column).empty()) digest = of(std::array{digest, digest_of(name), of(hits.*column)});
  });
  return digest;
}

Digest digest_of_file(const std::filesystem::path& path) {
  const ByteSource source = open_bytes(path);
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  std::array<char, std::size_t{64} << 10> buffer;
  while (const std::size_t count = source(buffer)) XXH3_64bits_update(&state, buffer.data(), count);
  return XXH3_64bits_digest(&state);
}

}  // namespace sagitta
