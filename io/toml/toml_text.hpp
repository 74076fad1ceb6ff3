#pragma once

#include <filesystem>
#include <string>
#include "common/event/limits.hpp"

namespace sagitta {

/// The text in quotes, as a TOML value.
std::string toml_string(std::string_view text);

/// No more than it takes to see that the file is past the limit. Throws SettingsError.
std::string read_toml_text(const std::filesystem::path& path, std::size_t limit = limits::kTomlBytes);

}  // namespace sagitta
