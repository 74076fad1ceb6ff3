#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

#include "common/event/errors.hpp"
#include "common/event/limits.hpp"
#include "common/system/printable.hpp"
#include "io/files/byte_source.hpp"

namespace sagitta::acts {

using Json = nlohmann::json;

/// The library's own callback would take a time that is quadratic in a list's objects.
inline void check_json_size(std::string_view text) {
  int depth = 0;
  std::size_t values = 0;
  bool is_in_string = false;
  for (std::size_t place = 0; place < text.size(); ++place) {
    const char letter = text[place];
    if (letter == '"') is_in_string = !is_in_string;
    if (letter == '\\') ++place;
    if (is_in_string) continue;
    depth += letter == '[' || letter == '{' ? 1 : letter == ']' || letter == '}' ? -1 : 0;
    if (depth > limits::kJsonDepth)
      throw SettingsError(fmt::format("it is nested deeper than the limit of {}", limits::kJsonDepth));
    if ((letter == ',' || letter == '[' || letter == '{') && ++values > limits::kJsonValues)
      throw SettingsError(fmt::format("it has more than the limit of {} values", limits::kJsonValues));
  }
}

/// Returns `use(document)` for a plain or compressed file. Its errors, and those of `use`, become a SettingsError that
/// names the file.
template <class Use>
auto with_json(const std::filesystem::path& path, Use use) try {
  const ByteSource source = open_bytes(path);
  std::string text;
  std::array<char, std::size_t{64} << 10> buffer{};
  while (const std::size_t count = source(buffer)) {
    if (text.append(buffer.data(), count).size() > limits::kJsonBytes)
      throw SettingsError(fmt::format("it is larger than the limit of {} MiB", limits::kJsonBytes >> 20));
  }
  check_json_size(text);
  const Json document = Json::parse(text);
  return use(document);
} catch (const Json::exception& error) {
  throw SettingsError(
      fmt::format("{}: it is not such JSON as ACTS or detray write: {}", path.string(), printable(error.what(), 300)));
} catch (const SettingsError& error) {
  throw SettingsError(fmt::format("{}: {}", path.string(), error.what()));
}

}  // namespace sagitta::acts
