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
  int depth = 0;
  for (const char letter : text) {
    depth += letter == '[' || letter == '{' ? 1 : letter == ']' || letter == '}' ? -1 : 0;
    if (depth > limits::kJsonDepth)
      throw SettingsError(fmt::format("it is nested deeper than the limit of {}", limits::kJsonDepth));
  }
  const Json document = Json::parse(text);
  return use(document);
} catch (const Json::exception& error) {
  throw SettingsError(
      fmt::format("{}: it is not such JSON as ACTS or detray write: {}", path.string(), printable(error.what(), 300)));
} catch (const SettingsError& error) {
  throw SettingsError(fmt::format("{}: {}", path.string(), error.what()));
}

}  // namespace sagitta::acts
