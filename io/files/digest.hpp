// Digests tell contents apart. They are XXH3, the same on every machine, and no defence against forgery.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "common/event/event.hpp"

namespace sagitta {

using Digest = std::uint64_t;

Digest digest_of(std::string_view bytes);
/// Of the ids and positions, so the same for any file that gives these hits.
Digest digest_of(const Hits& hits);
/// Of its bytes once decompressed. Throws EventError.
Digest digest_of_file(const std::filesystem::path& path);

}  // namespace sagitta
