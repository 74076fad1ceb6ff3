#pragma once

#include <optional>
#include <string>

#include "common/detector/detector.hpp"

namespace sagitta {

/// Settings with the contents of their files in place of the names, so that another host can use them.
struct LoadedSettings {
  std::optional<std::string> detector_name;  ///< a built-in one, or else
  std::optional<std::string> detector_toml;
  std::optional<float> field_tesla;  ///< the detector's own field if there is neither this
  std::optional<Field> field_map;    ///< nor this
  std::string menu_toml;             ///< empty for the default menu
  Search search;                     ///< its menu is not read
};

/// The same settings, parsed and checked.
struct StreamSettings {
  Detector detector;
  Search search;
};

}  // namespace sagitta
