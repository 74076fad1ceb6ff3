#include "common/wire/load_settings.hpp"

#include <fmt/core.h>

#include <charconv>

#include "common/files/detector_file.hpp"
#include "common/files/field_file.hpp"
#include "common/files/toml_text.hpp"
#include "common/wire/convert.hpp"

namespace sagitta {
namespace {

proto::Settings::Keep keep_named(const std::string& name) {
  if (name == "all") return proto::Settings::ALL;
  if (name == "accepted") return proto::Settings::ACCEPTED;
  if (name == "decisions") return proto::Settings::DECISIONS;
  throw SettingsError(fmt::format("keep is '{}'; it must be all, accepted or decisions", name));
}

void load_field(const std::string& field, proto::Settings& loaded) {
  const std::string_view number = std::string_view(field).substr(field.starts_with('+') ? 1 : 0);
  float tesla = 0;
  if (const auto [end, error] = std::from_chars(number.begin(), number.end(), tesla);
      error == std::errc{} && end == number.end()) {
    loaded.set_field_tesla(tesla);
  } else if (!field.empty()) {
    put(read_field_map(field), *loaded.mutable_field_map());
  }
}

}  // namespace

proto::Settings load_settings(const Settings& settings) {
  const Search search{.min_pt = static_cast<float>(settings.min_pt),
                      .displaced_radius = static_cast<float>(settings.displaced_radius),
                      .displaced_impact = static_cast<float>(settings.displaced_d0)};
  search.check();  // in the message a 0 would pass for the default
  proto::Settings loaded;
  loaded.set_detector_toml(load_detector_text(settings.detector));
  loaded.set_min_pt(search.min_pt);
  loaded.set_displaced(settings.displaced);
  loaded.set_displaced_radius(search.displaced_radius);
  loaded.set_displaced_d0(search.displaced_impact);
  // An empty text would stand for the default menu.
  if (!settings.menu.empty()) loaded.set_menu_toml(read_toml_text(settings.menu) + '\n');
  loaded.set_keep(keep_named(settings.keep));
  load_field(settings.field, loaded);
  return loaded;
}

}  // namespace sagitta
