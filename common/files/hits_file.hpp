#pragma once

#include <filesystem>
#include <string>

#include "common/files/table_reader.hpp"
#include "common/model/event.hpp"

namespace sagitta {

/// In the order of preference. Without one, ids are row numbers from 1.
inline const TableReader::Names kIdColumns{"hit_id", "measurement_id", "measurement_id_1"};

/// Reads TrackML hits, ACTS simulated hits or ACTS space points: only ids and positions, never truth.
/// The hits come in the order of their ids, so that the order of the rows cannot show in a result.
/// Throws EventError.
Hits read_hits(const std::filesystem::path& path);
Hits read_hits(std::string name, ByteSource source);

}  // namespace sagitta
