#pragma once

#include <filesystem>
#include <optional>

namespace sagitta::worker {

/// How many cores' worth of time the control groups allow a process: the least of its own group and those above it,
/// in version 1 or 2. Nothing if there is no limit. `process` is the process's folder in /proc.
std::optional<double> cpu_quota(const std::filesystem::path& process = "/proc/self");

}  // namespace sagitta::worker
