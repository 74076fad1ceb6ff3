// HTML pages that hold all that they need.
#pragma once

#include <string>
#include <string_view>

namespace sagitta::display {

std::string display_page(std::string_view scene_json);
std::string report_page(std::string_view report_json);
/// It asks its own server for overview.json and event.json.
std::string live_page();

}  // namespace sagitta::display
