#pragma once

#include <filesystem>
#include <string_view>

#include "io/csv/event_files.hpp"
#include "validation/truth.hpp"

namespace sagitta::validation {

/// Writes NAME-hits.csv, NAME-truth.csv and NAME-particles.csv in TrackML's columns. Throws EventError.
void write_event(const std::filesystem::path& folder, std::string_view name, const SimulatedEvent& event);

/// Reads the truth that lies beside a hits file: TrackML's, or that of ACTS for its simulated hits, measurements or
/// space points. Throws EventError.
Truth read_truth(const EventFile& event);

/// For a result of cells: each cluster has the truth of the nearest measurement or hit of its module, from the files
/// beside the cells. Throws EventError.
Truth read_cluster_truth(const EventFile& cells, const std::filesystem::path& clusters_file);

}  // namespace sagitta::validation
