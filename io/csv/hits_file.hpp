#pragma once

#include <filesystem>
#include <string>

#include "common/event/event.hpp"
#include "io/csv/hits_header.hpp"
#include "io/csv/table_reader.hpp"

namespace sagitta {

/// A hits file, read as far as its header. Throws EventError.
struct HitsTable {
  HitsTable(std::string name, ByteSource source, WantedColumns wanted = {});

  TableReader table;
  HitPlaces places;
};

/// Whether the file is ACTS's measurements without global positions, as old versions and runs without clusters write.
bool lacks_global_positions(const std::filesystem::path& path);

/// Reads TrackML hits, or ACTS's space points, measurements, cells or simulated hits: ids, positions and the
/// wanted columns, but never truth.
/// The hits come in the order of their ids, so that the order of the rows cannot show in a result.
/// Throws EventError.
Hits read_hits(const std::filesystem::path& path, WantedColumns wanted = {});
Hits read_hits(std::string name, ByteSource source, WantedColumns wanted = {});

}  // namespace sagitta
