#include "io/toml/toml_section.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include <sstream>
#include "common/event/errors.hpp"
#include "common/event/limits.hpp"
#include "common/system/printable.hpp"
#include "io/toml/suggest.hpp"

namespace sagitta {
namespace {

bool same_key(std::string_view written, std::string_view key) {
  return std::ranges::equal(written, key, {}, [](unsigned char letter) { return std::tolower(letter); });
}

}  // namespace

std::string read_toml_text(const std::filesystem::path& path, std::size_t limit) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  while (file && text.size() <= limit) {
    const std::size_t had = text.size();
    text.resize(std::min(2 * had + limits::kTomlBytes, limit) + 1);
    file.read(text.data() + had, static_cast<std::streamsize>(text.size() - had));
    text.resize(had + file.gcount());
  }
  if (!file.is_open() || file.bad()) throw SettingsError(fmt::format("{}: cannot read it as a file", path.string()));
  return text;
}

std::string toml_string(std::string_view text) {
  return (std::ostringstream() << toml::value<std::string>(text)).str();
}

toml::table parse_toml(std::string_view file_name, std::string_view text) {
  if (text.size() > limits::kTomlBytes) {
    throw SettingsError(fmt::format("{}: it is larger than the limit of {} bytes", file_name, limits::kTomlBytes));
  }
  // toml++ recurses once for each part of a dotted key, and limits only other kinds of nesting.
  int dots = 0;
  for (const char letter : text) {
    dots = letter == '\n' ? 0 : dots + (letter == '.' ? 1 : 0);
    if (dots > limits::kDotsPerTomlLine) {
      throw SettingsError(
          fmt::format("{}: a line has more than the limit of {} dots", file_name, limits::kDotsPerTomlLine));
    }
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw SettingsError(
        fmt::format("{}:{}: {}", file_name, error.source().begin.line, printable(error.description(), 300)));
  }
}

const toml::node* TomlSection::find(std::string_view key) const {
  for (const auto& [written, node] : *table_) {
    if (same_key(written.str(), key)) return &node;
  }
  return nullptr;
}

const toml::node& TomlSection::require(std::string_view key) const {
  const toml::node* node = find(key);
  if (node == nullptr) fail(key, "is missing");
  return *node;
}

void TomlSection::allow_only(const std::vector<std::string_view>& keys) const {
  for (const auto& [written, node] : *table_) {
    const std::string_view name = written.str();
    const auto key = std::ranges::find_if(keys, [&](std::string_view known) { return same_key(name, known); });
    if (key != keys.end() && find(*key) == &node) continue;
    const std::string cause = key != keys.end() ? "is given twice"
                                                : fmt::format("is not known{}. Known here: {}",
                                                              did_you_mean(name, keys), fmt::join(keys, ", "));
    throw SettingsError(fmt::format("{}:{}: '{}' {}", file_name_, node.source().begin.line, printable(name), cause));
  }
}

float TomlSection::checked(const toml::node& node, std::string_view key, Range range) const {
  const auto value = node.is_number() ? node.value<double>() : std::nullopt;
  if (!value) fail(key, "must be a number, without quotes or a unit");
  if (!(static_cast<float>(*value) >= range.low && static_cast<float>(*value) <= range.high)) {
    fail(key, fmt::format("is {}; it must lie between {} and {}", *value, range.low, range.high));
  }
  return static_cast<float>(*value);
}

float TomlSection::number(std::string_view key, Range range, std::optional<float> fallback) const {
  return fallback && !has(key) ? *fallback : checked(require(key), key, range);
}

std::vector<float> TomlSection::numbers(std::string_view key, Range range) const {
  const toml::array* list = require(key).as_array();
  if (list == nullptr) return {number(key, range)};
  std::vector<float> values;
  for (const toml::node& element : *list) values.push_back(checked(element, key, range));
  return values;
}

std::string TomlSection::text(std::string_view key, std::optional<std::string> fallback) const {
  if (fallback && !has(key)) return *std::move(fallback);
  auto value = require(key).value<std::string>();
  if (!value) fail(key, "must be text in quotes");
  return *std::move(value);
}

bool TomlSection::flag(std::string_view key) const {
  if (has(key) && !require(key).is_boolean()) fail(key, "must be true or false");
  return has(key) && require(key).value_or(false);
}

void TomlSection::require_format(int version) const {
  if (const float format = number("format", {1, 1e6F}, static_cast<float>(version));
      format != static_cast<float>(version)) {
    fail("format", fmt::format("is {}, and this Sagitta reads {}; upgrade it", format, version));
  }
}

TomlSection TomlSection::table(std::string_view key) const {
  const toml::table* inner = require(key).as_table();
  if (inner == nullptr) fail(key, "must be a table");
  return {*inner, file_name_};
}

TomlSection TomlSection::table_or_empty(std::string_view key) const {
  static const toml::table kEmpty;
  return has(key) ? table(key) : TomlSection(kEmpty, file_name_);
}

std::vector<TomlSection> TomlSection::tables(std::string_view key) const {
  if (!has(key)) return {};
  const toml::array* list = require(key).as_array();
  if (list == nullptr) return {table(key)};
  std::vector<TomlSection> sections;
  for (const toml::node& element : *list) {
    if (!element.is_table()) fail(key, "must be a list of tables");
    sections.emplace_back(*element.as_table(), file_name_);
  }
  return sections;
}

void TomlSection::fail(std::string_view key, std::string_view cause) const {
  const toml::node* node = find(key);
  const auto line = (node != nullptr ? node->source() : table_->source()).begin.line;
  throw SettingsError(fmt::format("{}:{}: '{}' {}", file_name_, std::max(line, 1U), key, cause));
}

}  // namespace sagitta
