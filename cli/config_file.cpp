#include "cli/config_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/event/errors.hpp"
#include "common/system/printable.hpp"
#include "io/toml/toml_section.hpp"

namespace sagitta::cli {

std::vector<Setting> read_config_file(const std::string& path) {
  std::vector<Setting> settings;
  const toml::table table = parse_toml(path, read_toml_text(path));
  for (const auto& [key, node] : table) {
    Setting& setting =
        settings.emplace_back(fmt::format("{}:{}", path, node.source().begin.line), printable(key.str()));
    std::ranges::replace(setting.key, '_', '-');
    if (const auto* text = node.as_string()) {
      setting.value = text->get();
    } else if (const auto* flag = node.as_boolean()) {
      setting.value = fmt::format("{}", flag->get());
    } else if (const auto* integer = node.as_integer()) {
      setting.value = fmt::format("{}", integer->get());
    } else if (const auto* number = node.as_floating_point()) {
      setting.value = fmt::format("{}", number->get());
    } else {
      throw SettingsError(fmt::format("{}: '{}' must be a text, a number, true or false; the file has no sections",
                                      setting.place, setting.key));
    }
  }
  return settings;
}

}  // namespace sagitta::cli
