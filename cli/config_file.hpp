#pragma once

#include <string>
#include <vector>

namespace sagitta::cli {

struct Setting {
  std::string place;  ///< FILE:LINE
  std::string key;    ///< an option's name without its dashes
  std::string value;  ///< as it would be typed after the option
};

/// A TOML file of options. Throws SettingsError.
std::vector<Setting> read_config_file(const std::string& path);

}  // namespace sagitta::cli
