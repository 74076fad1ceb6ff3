#pragma once

#include <string_view>

#include "common/event/menu.hpp"

namespace sagitta {

/// The text of io/toml/default_menu.toml, compiled in.
std::string_view default_menu_text();

/// Throws SettingsError.
Menu parse_menu(std::string_view file_name, std::string_view text);

}  // namespace sagitta
