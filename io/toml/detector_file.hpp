#pragma once

#include <span>
#include <string>
#include <string_view>

#include "common/detector/detector.hpp"

namespace sagitta {

inline constexpr int kDetectorFormat = 1;
/// Of a layer that gives none.
inline constexpr float kUsualEfficiency = 0.97F;

/// A detector file and what to call it in messages.
struct DetectorText {
  std::string_view name;
  std::string_view toml;
};

/// The files of detectors, compiled in.
std::span<const DetectorText> built_in_detectors();

/// These throw SettingsError.
Detector parse_detector(const DetectorText& file);
/// The path of the field map that the file names, from its own folder; empty if it names none.
std::string field_map_named_in(const DetectorText& file);
const DetectorText& built_in_detector(std::string_view name);
/// The text of a built-in detector or else of a file.
std::string load_detector_text(const std::string& name_or_path);

}  // namespace sagitta
