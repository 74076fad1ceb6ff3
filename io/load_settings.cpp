#include "io/load_settings.hpp"

#include <fmt/core.h>

#include <charconv>

#include "common/event/errors.hpp"
#include "io/csv/field_file.hpp"
#include "io/csv/hits_file.hpp"
#include "io/toml/detector_file.hpp"
#include "io/toml/menu_file.hpp"
#include "io/toml/toml_text.hpp"

namespace sagitta {
namespace {

Keep keep_named(const std::string& name) {
  if (name == "all") return Keep::kAll;
  if (name == "accepted") return Keep::kAccepted;
  if (name == "decisions") return Keep::kDecisions;
  throw SettingsError(fmt::format("keep is '{}'; it must be all, accepted or decisions", name));
}

}  // namespace

void load_field(const std::string& field, LoadedSettings& loaded) {
  const std::string_view number = std::string_view(field).substr(field.starts_with('+') ? 1 : 0);
  float tesla = 0;
  if (const auto [end, error] = std::from_chars(number.begin(), number.end(), tesla);
      error == std::errc{} && end == number.end()) {
    loaded.field_tesla = tesla;
  } else if (!field.empty()) {
    loaded.field_map = read_field_map(field);
  }
}

LoadedSettings load_settings(const Settings& settings) {
  LoadedSettings loaded{.search = {.min_pt = static_cast<float>(settings.min_pt),
                                   .displaced = settings.displaced,
                                   .displaced_radius = static_cast<float>(settings.displaced_radius),
                                   .displaced_impact = static_cast<float>(settings.displaced_d0)}};
  loaded.search.check();  // on the wire a 0 would pass for the default
  loaded.detector_toml = load_detector_text(settings.detector);
  // An empty text would stand for the default menu.
  if (!settings.menu.empty()) loaded.menu_toml = read_toml_text(settings.menu) + '\n';
  loaded.search.keep = keep_named(settings.keep);
  load_field(settings.field, loaded);
  if (const std::string map =
          settings.field.empty() ? field_map_named_in({settings.detector, *loaded.detector_toml}) : "";
      !map.empty())
    loaded.field_map = read_field_map(map);
  return loaded;
}

Hits load_mask(const Settings& settings) try {
  if (settings.mask.empty()) return {};
  Hits cells = read_hits(settings.mask, {.modules = true});
  if (!cells.are_cells) throw EventError(settings.mask + ": these are hits");
  return cells;
} catch (const EventError& error) {
  throw SettingsError(fmt::format("a mask lists cells, as geometry_id,channel0,channel1: {}", error.what()));
}

StreamSettings resolve(const LoadedSettings& settings, std::string_view detector_name, std::string_view menu_name) {
  if (!settings.detector_name && !settings.detector_toml) throw SettingsError("the settings name no detector");
  StreamSettings resolved{parse_detector(settings.detector_name ? built_in_detector(*settings.detector_name)
                                                                : DetectorText{detector_name, *settings.detector_toml}),
                          settings.search};
  if (resolved.detector.needs_field_map && !settings.field_tesla && !settings.field_map)
    throw SettingsError("the detector's file names a field map, and the settings bring none");
  if (settings.field_tesla) resolved.detector.set_uniform_field(*settings.field_tesla);
  if (settings.field_map) resolved.detector.set_field(*settings.field_map);
  resolved.search.menu = parse_menu(menu_name, settings.menu_toml.empty() ? default_menu_text() : settings.menu_toml);
  resolved.search.check();
  return resolved;
}

}  // namespace sagitta
