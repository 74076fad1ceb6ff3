#pragma once

#include <filesystem>
#include <string>

namespace sagitta {

/// No more than it takes to see that the file is past the limit. Throws SettingsError.
std::string read_toml_text(const std::filesystem::path& path);

}  // namespace sagitta
