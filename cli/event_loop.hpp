#pragma once

#include <vector>

#include "cli/run_report.hpp"
#include "common/files/event_files.hpp"
#include "common/files/result_files.hpp"
#include "common/model/reconstructor.hpp"

namespace sagitta::cli {

/// Reads each file, has it reconstructed `repeat` times and writes its result, until all are done or a stop is asked
/// for. Throws what the reconstructor throws, once what it had answered is written.
void loop_over_events(std::vector<EventFile> files, const ResultFolder& folder, int repeat,
                      Reconstructor& reconstructor, RunReport& report);

}  // namespace sagitta::cli
