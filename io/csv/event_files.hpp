// Which files are events, and what they are called.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>
#include "common/event/hit_columns.hpp"

namespace sagitta {

struct EventFile {
  std::string name;  ///< "event000001000" for event000001000-hits.csv.gz
  std::filesystem::path path;
  /// Its other kinds of hits in the folder, in the order of preference.
  std::vector<std::filesystem::path> passed_over;
  bool replaces_measurements = false;  ///< these are simulated hits, since its measurements have no global positions
};

/// Each input is a hits file, or a folder that stands for its hits files. Of an event's files there, space points
/// are taken before measurements with global positions, those before hits, and those before cells. If
/// modules are wanted, any measurements come first. Throws SettingsError, also for two inputs with one name.
std::vector<EventFile> list_events(std::span<const std::filesystem::path> inputs, WantedColumns wanted = {});

/// What to tell the user if simulated hits were taken in place of measurements.
std::optional<std::string> remark_on_unsmeared(std::span<const EventFile> events);

/// The file NAME-TABLE.csv in the folder, plain or compressed.
std::optional<std::filesystem::path> find_table(const std::filesystem::path& folder, std::string_view name,
                                                std::string_view table);

/// Whether it is named as ACTS's measurements are.
bool is_measurements(const std::filesystem::path& file);

/// The last run of digits in an event's name, or 0.
std::uint64_t event_number(std::string_view name);

}  // namespace sagitta
