#pragma once

#include <string_view>

namespace sagitta::analysis {

/// A file of analysis/pictures/web, compiled in.
std::string_view web_file(std::string_view name);

}  // namespace sagitta::analysis
