#pragma once

#include <filesystem>
#include <string>

#include "common/files/line_reader.hpp"
#include "common/model/event.hpp"

namespace sagitta {

/// Reads TrackML hits, ACTS simulated hits or ACTS space points: only ids and positions, never truth.
/// The hits come in the order of their ids, so that the order of the rows cannot show in a result.
/// Throws EventError.
Hits read_hits(const std::filesystem::path& path);
Hits read_hits(std::string name, ByteSource source);

}  // namespace sagitta
