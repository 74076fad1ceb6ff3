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

}  // namespace sagitta::validation
