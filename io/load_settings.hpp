// From what a user states to a detector and a search.
#pragma once

#include <string_view>

#include "common/detector/stream_settings.hpp"
#include "common/event/settings.hpp"

namespace sagitta {

/// Reads the files that the settings name. Throws SettingsError.
LoadedSettings load_settings(const Settings& settings);

/// Opens no file. The names stand for the two texts in messages. Throws SettingsError.
StreamSettings resolve(const LoadedSettings& settings, std::string_view detector_name = "detector",
                       std::string_view menu_name = "menu");

}  // namespace sagitta
