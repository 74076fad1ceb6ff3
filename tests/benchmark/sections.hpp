#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/event/settings.hpp"

namespace sagitta::testing {

void time_samples();
void time_modules();
void time_files(const std::vector<std::filesystem::path>& inputs, const std::string& detector);
void time_stages();
void time_targets();
void time_steps();
/// Prints the ms that the C++ library takes for the event.
void time_library(const std::filesystem::path& input, const Settings& settings, int repeat);
void time_sizes();
void measure_trigger();
void time_service();
void time_shaped_links();
void simulate_clusters();

/// One rank of the service that `time_service` measures: the real one, with devices that do nothing.
int serve_empty_work(const std::string& endpoint, const std::string& transport);

}  // namespace sagitta::testing
