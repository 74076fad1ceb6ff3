#include "worker/cpu_quota.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <string>

namespace sagitta::worker {
namespace {

namespace fs = std::filesystem;

bool lists_cpu(const std::string& controllers) { return (',' + controllers + ',').contains(",cpu,"); }

/// The lines are ID:CONTROLLERS:PATH, and version 2 names no controllers. Empty if the process is in no such group.
fs::path group_of(const fs::path& process, bool is_version_2) {
  std::ifstream file(process / "cgroup");
  for (std::string id, controllers, path;
       std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, path);) {
    if (is_version_2 ? controllers.empty() : lists_cpu(controllers)) return path;
  }
  return {};
}

/// The kernel writes a space, tab, newline or backslash in a mount's path as a backslash and three octal digits.
fs::path unescaped(std::string path) {
  for (std::size_t at = 0; (at = path.find('\\', at)) != std::string::npos; ++at)
    path.replace(at, 4, 1, static_cast<char>(std::stoi(path.substr(at + 1, 3), nullptr, 8)));
  return path;
}

/// No limit is "max" in version 2, and -1 in version 1.
std::optional<double> quota_in(const fs::path& group, bool is_version_2) {
  double quota = 0;
  double period = 0;
  if (is_version_2) {
    std::ifstream(group / "cpu.max") >> quota >> period;
  } else {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

}  // namespace

std::optional<double> cpu_quota(const fs::path& process) {
  std::optional<double> least;
  std::ifstream mounts(process / "mountinfo");
  // ID PARENT DEVICE ROOT MOUNT_POINT ... - TYPE SOURCE OPTIONS
  for (std::string line; std::getline(mounts, line);) {
    const std::size_t separator = line.find(" - cgroup");
    if (separator == std::string::npos) continue;
    std::string unused, root, mount_point, type, options;
    std::istringstream(line) >> unused >> unused >> unused >> root >> mount_point;
    std::istringstream(line.substr(separator)) >> unused >> type >> unused >> options;
    const bool is_version_2 = type == "cgroup2";
    if (!is_version_2 && !lists_cpu(options)) continue;
    // A container's mount shows only the groups from its own down.
    const fs::path below_root = group_of(process, is_version_2).lexically_relative(unescaped(root));
    if (below_root.empty() || *below_root.begin() == "..") continue;
    fs::path group = unescaped(mount_point);
    for (const fs::path& step : "." / below_root) {
      if (const auto quota = quota_in(group /= step, is_version_2)) least = std::min(*quota, least.value_or(*quota));
    }
  }
  return least;
}

}  // namespace sagitta::worker
