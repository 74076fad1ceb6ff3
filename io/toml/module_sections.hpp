// The parts of a detector file that describe modules: [modules] with its table, [[sensor]] and [[layer]].
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/detector/detector.hpp"
#include "io/toml/toml_section.hpp"

namespace sagitta {

/// The table is a TOML string of up to many megabytes. It is taken out before the rest is parsed, which so keeps its
/// small limit.
struct SplitDetectorText {
  /// Throws SettingsError.
  SplitDetectorText(std::string_view file_name, std::string_view text);

  std::string toml;  ///< with an empty string in the table's place
  std::optional<std::string_view> table;
};

/// Sets `material`, `efficiency` and `time_resolution` where the section has them. Any kind of layer may.
void read_response(const TomlSection& section, Layer& layer);

/// Adds the modules and their layers. `usual` is a layer with the defaults. Throws SettingsError.
void read_modules(const TomlSection& top, std::string_view file_name, std::optional<std::string_view> table,
                  Layer usual, Detector& detector);

}  // namespace sagitta
