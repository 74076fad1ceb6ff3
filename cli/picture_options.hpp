// What `score` and `display` have in common.
#pragma once

#include <string>

#include "cli/options.hpp"
#include "validation/score.hpp"

namespace sagitta::cli {

void add_cuts(const Command& command, validation::ScoreCuts& cuts);

/// The file that a page goes to.
struct PageFile {
  std::string path;
  bool force = false;

  /// To be asked before the work. Throws SettingsError.
  void check() const;
  void write(std::string html) const;
};

}  // namespace sagitta::cli
