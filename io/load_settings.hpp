// From what a user states to a detector and a search.
#pragma once

#include <string_view>

#include "common/detector/stream_settings.hpp"
#include "common/event/event.hpp"
#include "common/event/settings.hpp"

namespace sagitta {

/// Reads the files that the settings name. Throws SettingsError.
LoadedSettings load_settings(const Settings& settings);

/// Sets the field from a number of tesla or a map's path. Throws SettingsError.
void load_field(const std::string& field, LoadedSettings& loaded);

/// The noisy channels, as cells. They stay with whoever reads the events. Throws SettingsError.
Hits load_mask(const Settings& settings);

/// Opens no file. The names stand for the two texts in messages. Throws SettingsError.
StreamSettings resolve(const LoadedSettings& settings, std::string_view detector_name = "detector",
                       std::string_view menu_name = "menu");

}  // namespace sagitta
