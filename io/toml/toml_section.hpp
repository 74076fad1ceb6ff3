// Checked access to the TOML files that users write. Every error is a SettingsError that names file, line and key.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/toml/toml_library.hpp"
#include "io/toml/toml_text.hpp"

namespace sagitta {

struct Range {
  float low, high;
};

toml::table parse_toml(std::string_view file_name, std::string_view text);

/// Keys may be written in any letter case.
class TomlSection {
 public:
  TomlSection(const toml::table& table, std::string_view file_name) : table_(&table), file_name_(file_name) {}

  /// A mistyped key would otherwise leave its default in force.
  void allow_only(const std::vector<std::string_view>& keys) const;
  [[nodiscard]] bool has(std::string_view key) const { return find(key) != nullptr; }

  [[nodiscard]] float number(std::string_view key, Range range, std::optional<float> fallback = std::nullopt) const;
  /// A list, or a number alone.
  [[nodiscard]] std::vector<float> numbers(std::string_view key, Range range) const;
  [[nodiscard]] std::string text(std::string_view key, std::optional<std::string> fallback = std::nullopt) const;
  /// False unless it is given.
  [[nodiscard]] bool flag(std::string_view key) const;
  /// Checks the key `format`, which may be left out.
  void require_format(int version) const;
  [[nodiscard]] TomlSection table(std::string_view key) const;
  [[nodiscard]] TomlSection table_or_empty(std::string_view key) const;
  /// Each [[key]], or a [key] alone.
  [[nodiscard]] std::vector<TomlSection> tables(std::string_view key) const;

  [[noreturn]] void fail(std::string_view key, std::string_view cause) const;

 private:
  [[nodiscard]] const toml::node* find(std::string_view key) const;
  [[nodiscard]] const toml::node& require(std::string_view key) const;
  [[nodiscard]] float checked(const toml::node& node, std::string_view key, Range range) const;

  const toml::table* table_;
  std::string_view file_name_;
};

}  // namespace sagitta
