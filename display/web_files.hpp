#pragma once

#include <string_view>

namespace sagitta::display {

/// A file of display/web, compiled in.
std::string_view web_file(std::string_view name);

}  // namespace sagitta::display
