#pragma once

#include <span>
#include <string>
#include <string_view>

namespace sagitta {

/// " (did you mean 'x'?)" if one of the choices is a slip or two away from what was typed; else nothing.
std::string did_you_mean(std::string_view typed, std::span<const std::string_view> choices);

}  // namespace sagitta
