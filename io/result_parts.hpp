// Several runs can divide the files. Each then writes into a folder of its own within that of the results.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "io/csv/event_files.hpp"

namespace sagitta {

/// Leaves the files of a part, written as K/N, and returns its folder. Throws SettingsError if the results there were
/// divided in another way, since events would then be in two parts.
std::filesystem::path keep_part(std::string_view part, const std::filesystem::path& results,
                                std::vector<EventFile>& files);
std::vector<std::filesystem::path> part_folders(const std::filesystem::path& results);

}  // namespace sagitta
