// From files to files through any Reconstructor. `find` and `feed` are this, so their results cannot differ.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "cli/run_report.hpp"
#include "cli/shared_options.hpp"
#include "common/event/reconstructor.hpp"
#include "io/csv/event_files.hpp"
#include "tracking/planning/plan.hpp"

namespace sagitta::cli {

struct RunOptions {
  std::vector<std::string> inputs;
  std::string out;
  StreamOptions stream;
  std::string part;
  int repeat = 1;
  bool force = false;
  bool resume = false;
  bool no_check = false;
  bool submission = false;

  void add_to(const Command& command);
};

using ReconstructorMaker = std::function<std::unique_ptr<Reconstructor>(
    const LoadedSettings&, std::shared_ptr<const tracking::Plan>, std::span<const EventFile>, RunReport&)>;

/// Returns the exit status. Throws SettingsError.
int run_events(RunOptions options, const ReconstructorMaker& make_reconstructor);

}  // namespace sagitta::cli
