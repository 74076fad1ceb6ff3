#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

namespace sagitta::cli {

struct JobShape {
  int local_workers = 0;
  std::vector<std::string> hosts;  ///< one worker on each
  std::string own_host;            ///< the first of them, if that is this one
  std::vector<std::string> serve_arguments;
  int masters = 1;  ///< at most; each needs a worker

  bool spreads_masters = false;  ///< each but the first is then on the host of its first worker
};

/// The first word of each line, as in Open MPI's host files. Throws SettingsError.
std::vector<std::string> read_hostfile(const std::filesystem::path& path);

/// mpirun and all that it starts. The first master is always on this host.
class MpiJob {
 public:
  /// MPI keeps its files in `scratch`, since a job that is killed cannot remove them. Throws SettingsError.
  MpiJob(const JobShape& shape, const std::filesystem::path& scratch);
  MpiJob(const MpiJob&) = delete;
  MpiJob& operator=(const MpiJob&) = delete;
  MpiJob(MpiJob&&) = delete;
  MpiJob& operator=(MpiJob&&) = delete;
  /// Kills every process of the job on this host. Ranks elsewhere end with their daemon, or when they miss the master.
  ~MpiJob();

  /// The hosts on which a trial job finds this program within a few seconds. No other job may be running.
  static std::vector<std::string> reachable(const std::vector<std::string>& hosts,
                                            const std::filesystem::path& scratch);

  bool has_exited();
  void wait_for_exit(std::chrono::milliseconds timeout);

 private:
  /// The variables are NAME=VALUE, and replace those of the environment.
  MpiJob(std::vector<std::string> words, std::vector<std::string> variables);

  pid_t mpirun_ = 0;
  int status_ = 0;
};

}  // namespace sagitta::cli
